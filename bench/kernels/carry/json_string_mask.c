// Mark the bytes inside JSON strings: an escape bit feeds a quote bit. Shape seen in: JSON parsers.
// inputs: s = text(n, p, b'""\\'); inside = zeros(n)
#include <stdbool.h>
#include <stddef.h>
int kernel(size_t n, const char *s, unsigned char *inside) {
  bool escaped = false, in_string = false;
  for (size_t i = 0; i < n; i++) {
    if (escaped) escaped = false;
    else if (s[i] == '\\') escaped = true;
    else if (s[i] == '"') in_string = !in_string;
    inside[i] = in_string;
  }
  return in_string;
}
