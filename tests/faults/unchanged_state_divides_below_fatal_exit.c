// flags: -O2 -march=x86-64-v3
// Past the border a state no longer changes, so its quotient is computed above a fatal exit.
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline, noreturn)) void die(void) { printf("%x\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)); exit(0); }
volatile long zero;
__attribute__((noinline))
void f(double *restrict y, const double *x, const double *z, long n, long back, double t) {
  double last = 0;
  for (long i = 0; i < n; i++) {
    if (x[i] < 0) die();
    if (x[i] > 1) last = x[i];
    if (i - back >= 0) y[i] = last + z[i - back] * (1 / t); else t = x[i], y[i] = 0;
  }
}
double x[1000], y[1000], z[1000];
int main(void) {
  feclearexcept(FE_ALL_EXCEPT);
  x[0] = -1;
  f(y, x, z, 1000 + zero, zero, zero);
}
