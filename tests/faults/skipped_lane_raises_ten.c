// flags: -O2 -march=x86-64-v3
// flags: -O2
// An intrinsic whose only float is a constant may still be made before its lane is tested, and then overflows.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) int keep(int n, const int *restrict wanted, const int *restrict order, float *restrict y) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    float t = wanted[i] ? __builtin_powif(10, 100 - order[i]) : 0;
    for (int j = 0; j < 12; j++) t = t / (t * t + 1);
    if (t > 0.01f) y[k++] = t;
  }
  return k;
}

int wanted[1024], order[1024];
float y[1024];

int main(void) {
  volatile int n = 1024, i;
  for (i = 0; i < n; i++) wanted[i] = i % 7, order[i] = i % 7 ? 99 : 0;
  feclearexcept(FE_ALL_EXCEPT);
  for (i = 0; i < 100; i++) keep(n, wanted, order, y);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}
