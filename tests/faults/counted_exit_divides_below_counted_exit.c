// flags: -O2 -march=x86-64-v3
// The bound of a counted exit is a quotient of globals. Another counted exit leaves before the source divides.
#include <fenv.h>
#include <stdio.h>
double total, dt;
__attribute__((noinline)) long f(double *y, const double *x, long n, long m) {
  double last = 0;
  long i;
  for (i = 0; i < n; i++) {
    if (x[i] != 0) last = x[i];
    y[i] = last;
    if (i == m) break;
    if (i >= (long)(total / dt)) break;
    y[i + 2000] = 1;
  }
  return i;
}
double x[1000], y[4000];
int main(void) {
  volatile long zero = 0;
  total = 1 + zero, dt = zero;
  feclearexcept(FE_ALL_EXCEPT);
  long done = f(y, x, 1000 + zero, zero);
  printf("%ld flags %x\n", done, fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}
