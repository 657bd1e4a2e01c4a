// flags: -O2 -march=x86-64-v3
// One narrowed conversion is tested on the result of another that has not been tested yet.
#include <fenv.h>
#include <stdio.h>
__attribute__((noinline)) void f(double *restrict y, const int *x, long step, long n) {
  int last = 0;
  for (long i = 1; i < n; i++) {
    if (x[i]) last = x[i];
    y[i] = last + (double)(long)(1e12 / (double)(i * step));
  }
}
double y[1000]; int x[1000];
int main(void) {
  volatile long step = 1L << 32, n = 1000;
  for (int i = 0; i < 1000; i++) x[i] = i % 3;
  feclearexcept(FE_ALL_EXCEPT);
  for (int r = 0; r < 50; r++) f(y, x, step, n);
  printf("%g flags %x\n", y[7], fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}
