// flags: -O2 -march=x86-64-v3
// A conversion of a fixed plain complex product is made above the test of whether that is right.
#include <fenv.h>
#include <stdio.h>
#include <math.h>
#include <complex.h>
volatile long zero;
double complex a, b, c[2000], y[2000];
__attribute__((noinline))
void f(double complex *y, const double complex *c, const double complex *a, const double complex *b, long n) {
  for (long i = 0; i < n; i++) {
    double complex w = c[i] * c[i];
    double complex z = *a * *b;
    y[i] = w + (int)(1000 / (fabs(creal(z)) + fabs(cimag(z))));
  }
}
int main(void) {
  a = __builtin_complex((double)INFINITY, (double)NAN), b = __builtin_complex(1., 1.);
  feclearexcept(FE_ALL_EXCEPT);
  for (int r = 0; r < 50; r++) f(y, c, &a, &b, 2000 + zero);
  printf("%g %x\n", creal(y[1999]), fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}
