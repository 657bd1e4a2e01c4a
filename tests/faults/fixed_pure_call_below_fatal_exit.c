// flags: -O2 -march=x86-64-v3 -fno-math-errno
// A call without effects has fixed operands, and is made above a fatal exit.
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <math.h>
__attribute__((noinline, noreturn)) void die(void) { printf("%x\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)); exit(0); }
volatile long zero;
double total, dt;
__attribute__((noinline))
void f(double *y, const double *x, long n) {
  double last = 0;
  for (long i = 0; i < n; i++) {
    if (x[i] < 0) die();
    if (x[i] > 1) last = x[i];
    y[i] = last + (log(dt));
  }
}
double x[1000], y[1000];
int main(void) {
  total = 1, dt = zero, x[0] = -1;
  feclearexcept(FE_ALL_EXCEPT);
  f(y, x, 1000 + zero);
}
