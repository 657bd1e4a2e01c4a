// flags: -O2 -march=x86-64-v3
// A quotient is first needed where a border ends, and an exit is taken in that very iteration.
#include <fenv.h>
#include <stdio.h>
double total, dt;
__attribute__((noinline))
long f(double *y, const double *x, const double *z, long n, long back) {
  double last = 0;
  long i;
  for (i = 0; i < n; i++) {
    if (x[i] < 0) break;
    if (x[i] > 1) last = x[i];
    y[i] = i - back >= 0 ? z[i - back] * (total / dt) : last;
  }
  return i;
}
double x[1000], y[1000], z[1000];
int main(void) {
  volatile long zero = 0;
  total = 1 + zero, dt = zero;
  feclearexcept(FE_ALL_EXCEPT);
  for (long back = 1; back < 200; back++) {
    x[back] = -1;
    f(y, x, z, 1000 + zero, back);
    x[back] = 0;
  }
  printf("%x\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}
