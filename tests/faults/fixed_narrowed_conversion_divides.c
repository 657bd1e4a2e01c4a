// flags: -O2 -march=x86-64-v3
// flags: -O2
// The conversion is narrowed to 32 bits, which makes 2^32 zero. Its operand is fixed between two wraps, so the quotient is
// computed before the first step has tested whether the operand fits.
#include <fenv.h>
#include <stdio.h>
double y[4000];
int x[5000];
__attribute__((noinline)) void f(double *restrict y, const int *x, double a, long offset, long width, long n) {
  int last = 0;
  long column = 0;
  for (long i = 0; i < n; i++) {
    if (x[i]) last = x[i];
    y[i] = last + x[column] + a / (double)(i + offset - column);
    if (++column == width) column = 0;
  }
}
int main(void) {
  for (int i = 0; i < 5000; i++) x[i] = i % 3;
  feclearexcept(FE_ALL_EXCEPT);
  for (int round = 0; round < 100; round++) f(y, x, 1, 1L << 32, 5000, 4000);
  printf("%a %d\n", y[1000], fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW));
}
