// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// The last step moves back over finished columns, whose weights are zero by then. The inner loop's condition must not
// divide by those.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) void columns(float *restrict y, float *restrict weight, const float *restrict a, int n, int m) {
  for (int j = 0; j < n; j++) {
    float sum = 0;
    if (1 / weight[j] > 0.1f)
      for (int i = 0; i < m; i++) sum += a[i * n + j];
    y[j] = sum;
    weight[j] = 0;
  }
}

float y[203], weight[203], a[203 * 200];
int main(void) {
  volatile int n = 203, m = 200;
  for (int j = 0; j < n; j++) weight[j] = 2;
  for (int j = 0; j < n * m; j++) a[j] = j % 5;
  feclearexcept(FE_ALL_EXCEPT);
  columns(y, weight, a, n, m);
  int divided = fetestexcept(FE_DIVBYZERO) != 0;
  printf("%g, division by zero %d\n", y[202], divided);
}
