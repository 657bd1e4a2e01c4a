// flags: -O2 -march=x86-64-v3
// A state takes a fixed value, so all but its first vector are fixed, and are divided above a fatal exit.
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline, noreturn)) void die(void) { printf("%x\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)); exit(0); }
volatile long zero;
double dt;
__attribute__((noinline))
void f(double *y, const double *x, long n, double t) {
  double last = 0, s = 1;
  for (long i = 0; i < n; i++) {
    if (x[i] < 0) die();
    if (x[i] > 1) last = x[i];
    y[i] = last + 1 / s;
    s = dt;
  }
}
double x[1000], y[1000];
int main(void) {
  feclearexcept(FE_ALL_EXCEPT);
  x[1] = -1;
  f(y, x, 1000 + zero, zero);
}
