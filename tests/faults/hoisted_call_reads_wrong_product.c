// flags: -O2 -march=x86-64-v3
// A hoisted call takes a fixed plain complex product before any step has tested whether that is right.
#include <fenv.h>
#include <stdio.h>
#include <math.h>
#include <errno.h>
#include <complex.h>
volatile long zero;
double complex a, b; double x[2000], y[2000];
__attribute__((noinline))
void f(double *y, const double *x, const double complex *a, const double complex *b, long n) {
  double last = 0;
  for (long i = 0; i < n; i++) {
    double complex z = *a * *b;
    if (x[i] > 1) last = x[i];
    y[i] = last + log((fabs(creal(z)) > 1) + (fabs(cimag(z)) > 1));
  }
}
int main(void) {
  a = __builtin_complex((double)INFINITY, (double)NAN), b = __builtin_complex(1., 1.);
  feclearexcept(FE_ALL_EXCEPT);
  errno = 0;
  for (int r = 0; r < 50; r++) f(y, x, &a, &b, 2000 + zero);
  int e = errno;
  printf("%g %x %d\n", y[1999], fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), e);
}
