// flags: -O2 -march=x86-64-v3
// flags: -O2
// LLVM may make a lane's call of an intrinsic before it tests that lane. A skipped lane then divides by zero.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) int keep(int n, const int *restrict order, const float *restrict x, float *restrict y) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    float t = order[i] ? __builtin_powif(x[i], -order[i] - 1) : 0;
    for (int j = 0; j < 12; j++) t = t / (t * t + 1);
    if (t > 0.01f) y[k++] = t;
  }
  return k;
}

int order[1024];
float x[1024], y[1024];

int main(void) {
  volatile int n = 1024, i;
  for (i = 0; i < n; i++) x[i] = order[i] = i % 7;
  feclearexcept(FE_ALL_EXCEPT);
  for (i = 0; i < 100; i++) keep(n, order, x, y);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
