// flags: -O2 -march=x86-64-v3 -flto
// flags: -O2 -march=x86-64-v3 -flto=thin
// flags: -O2 -march=x86-64-v3
// Two calls hide the same base. If LLVM merges that, it may make the second call for a lane that skips it.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) int keep(int n, const int *restrict wanted, const int *restrict order, const float *restrict x,
                                   float *restrict y) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    float t = __builtin_powif(x[i], wanted[i]);
    if (wanted[i]) t += __builtin_powif(x[i], 100 - order[i]);
    for (int j = 0; j < 24; j++) t = t / (__builtin_fabsf(t) + 1);
    if (t > 0.01f) y[k++] = t;
  }
  return k;
}

int wanted[1024], order[1024];
float x[1024], y[1024];

int main(void) {
  volatile int n = 1024, i, k = 0;
  for (i = 0; i < n; i++) wanted[i] = i % 7, order[i] = i % 7 ? 99 : 0, x[i] = 10;
  feclearexcept(FE_ALL_EXCEPT);
  for (i = 0; i < 100; i++) k = keep(n, wanted, order, x, y);
  printf("%d %a\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), y[k - 1]);
}
