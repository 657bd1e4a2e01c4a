// Blank out text from '#' to the end of the line, with a switch. Shape seen in: configuration parsers.
// inputs: s = text(n, p, b'#\n\r')
#include <stddef.h>
unsigned kernel(size_t n, char *s) {
  enum { CODE, COMMENT } mode = CODE;
  unsigned lines = 0;
  for (char *c = s; c < s + n; c++) {
    switch (*c) {
    case '#': mode = COMMENT; break;
    case '\n': lines++; /* fall through */
    case '\r': mode = CODE; break;
    }
    if (mode == COMMENT) *c = ' ';
  }
  return lines;
}
