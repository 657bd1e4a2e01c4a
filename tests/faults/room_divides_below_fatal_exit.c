// flags: -O2 -march=x86-64-v3
// A cursor's capacity is a quotient of globals. A fatal exit above its test leaves before the source divides.
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
double total, dt;
__attribute__((noinline, noreturn)) void die(void) { printf("%x\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)); exit(0); }
__attribute__((noinline))
long f(double *y, const double *x, long n) {
  long k = 0;
  for (long i = 0; i < n; i++) {
    if (x[i] < 0) die();
    if (k >= (long)(total / dt)) abort();
    if (x[i] > 1) y[k++] = x[i];
  }
  return k;
}
double x[1000], y[1000];
int main(void) {
  volatile long zero = 0;
  total = 1 + zero, dt = zero, x[0] = -1;
  feclearexcept(FE_ALL_EXCEPT);
  f(y, x, 1000 + zero);
}
