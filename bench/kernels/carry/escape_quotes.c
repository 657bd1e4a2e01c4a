// Put a backslash before each quote and backslash: one or two stores at one cursor. Shape seen in: JSON writers.
// inputs: s = text(n, p, b'"\\'); out = zeros(n + int(np.sum(s < 97)))
#include <stddef.h>
size_t kernel(size_t n, const char *s, char *out) {
  size_t k = 0;
  for (size_t i = 0; i < n; i++) {
    char c = s[i];
    if (c == '"' || c == '\\') out[k++] = '\\';
    out[k++] = c;
  }
  return k;
}
