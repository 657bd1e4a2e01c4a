// flags: -O2 -march=x86-64-v3
// The columns of weight zero skip the middle loop. The innermost loop's condition must not divide by their weights.
#include <fenv.h>
#include <stdio.h>

float x[256], y[256], weight[256], a[256 * 256];

__attribute__((noinline)) void columns(int n) {
  for (int j = 0; j < n; j++)
    if (weight[j] != 0)
      for (int i = 0; i < n; i++) {
        float sum = 0;
        if (a[i * n + j] / weight[j] > 0.5f)
          for (int k = 0; k < n; k++) sum += a[k * n + j] * x[k];
        y[j] += sum;
      }
}

int main(void) {
  for (int j = 0; j < 256; j++) weight[j] = j % 3, x[j] = j % 13;
  for (int j = 0; j < 256 * 256; j++) a[j] = j % 7;
  feclearexcept(FE_ALL_EXCEPT);
  volatile int n = 256;
  columns(n);
  int raised = fetestexcept(FE_INVALID | FE_DIVBYZERO) != 0;
  printf("%g, raised %d\n", y[254], raised);
}
