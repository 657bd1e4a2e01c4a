// Squeeze runs of blanks to one space, with two pointers. Shape seen in: XML and HTML parsers.
// inputs: src = text(n, p, b' \t\n'); blank = src < 33; dst = zeros(int(n - np.sum(blank[1:] & blank[:-1])))
#include <stddef.h>
size_t kernel(size_t n, const char *src, char *dst) {
  char *out = dst;
  int after_blank = 0;
  for (const char *end = src + n; src != end; ++src) {
    char c = *src;
    if (c == ' ' || c == '\t' || c == '\n') {
      if (!after_blank) *out++ = ' ';
      after_blank = 1;
    } else {
      *out++ = c;
      after_blank = 0;
    }
  }
  return out - dst;
}
