/* The whole body is under an invariant condition. Swapping the loops moves that condition onto the
 * outermost one, which is otherwise always entered; with it false the pointers are null. */
#include "trap.h"

KERNEL void product(float *restrict y, const float *restrict x, const float *restrict a, int on, int m, int n) {
  for (int i = 0; i < m; i++)
    if (on) {
      float scale = x[i];
      for (int j = 0; j < n; j++) y[j] += scale * a[j * m + i];
    }
}

int main(void) {
  static float y[COLS], x[ROWS], a[ROWS * COLS];
  for (int i = 0; i < ROWS * COLS; i++) a[i] = x[i % ROWS] = i % 7;
  FOR_SHAPES(m, n) {
    product(NULL, NULL, NULL, 0, m, n);
    product(y, x, a, 1, m, n);
    MIX(y, COLS);
  }
  return report();
}
