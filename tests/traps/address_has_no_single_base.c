/* An address chosen between two arrays, or made from the difference of two pointers, has no one base.
 * Rebuilding it as an offset from null, or from the wrong pointer, lets later passes delete the access. */
#include "trap.h"

KERNEL void product(unsigned *restrict c, const unsigned *a, const unsigned *b, int upper, int m, int n) {
  for (int k = 0; k < m; k++) {
    unsigned scale = *(upper & 1 << k % 8 ? &a[k] : &a[2 * k + 1]);
    for (int i = 0; i < n; i++) c[i] += scale * b[k * n + i];
  }
}

KERNEL unsigned fill(unsigned *restrict out, const unsigned *restrict from, const unsigned *cursor, int n) {
  unsigned last = 0;
  for (const unsigned *end = cursor + n; cursor != end; cursor++) {
    if (*cursor & 1) last = *cursor;
    *(unsigned *)((char *)out + ((const char *)cursor - (const char *)from)) = last;
  }
  return out[1];
}

int main(void) {
  static unsigned a[2 * ROWS], b[ROWS * COLS], c[COLS];
  FOR_SHAPES(m, n) {
    FILL(a, 2 * ROWS);
    FILL(b, m * n + COLS);
    product(c, a, b, 0x35, m, n);
    MIX(c, COLS);
    mix(fill(c, b, b + 1, n));
    MIX(c, COLS);
  }
  return report();
}
