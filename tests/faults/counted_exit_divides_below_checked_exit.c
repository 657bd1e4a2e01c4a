// flags: -O2 -march=x86-64-v3
// flags: -O2
// The bound of a counted exit is a quotient of globals. An exit above it leaves before the source divides.
#include <fenv.h>
#include <stdio.h>
double total, dt;
__attribute__((noinline)) long f(double *y, const double *x, long n) {
  double last = 0;
  long i;
  for (i = 0; i < n; i++) {
    if (x[i] < 0) break;
    if (i >= (long)(total / dt)) break;
    if (x[i] != 0) last = x[i];
    y[i] = last;
  }
  return i;
}
double x[1000], y[1000];
int main(void) {
  volatile long zero = 0;
  total = 1 + zero, dt = zero, x[0] = -1;
  feclearexcept(FE_ALL_EXCEPT);
  long done = f(y, x, 1000 + zero);
  printf("%ld flags %x\n", done, fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}
