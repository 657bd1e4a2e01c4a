// flags: -O2 -march=x86-64-v3
// A running extreme tests its operand, converted from a plain complex product, before the step knows that the product is wrong.
#include <fenv.h>
#include <stdio.h>
#include <math.h>
#include <complex.h>
double complex a[2000], b[2000]; double y[2000]; int w[2001], c[2000], yi[2000]; float t[2000];
static void init(void) { for (int i = 0; i < 2000; i++) a[i] = b[i] = __builtin_complex(1., 1.), c[i] = i % 3 == 0, t[i] = i;
  a[900] = __builtin_complex((double)INFINITY, (double)NAN); }
volatile long n = 2000;
__attribute__((noinline))
void f(const double complex *a, const double complex *b, double *restrict y, double top, long n) {
  for (long i = 0; i < n; i++) {
    double complex z = a[i] * b[i];
    y[i] = top = fmax(top, 0.5 * (int)(1000 / (fabs(creal(z)) + fabs(cimag(z)))));
  }
}
int main(void) {
  init();
  feclearexcept(FE_ALL_EXCEPT);
  for (int r = 0; r < 50; r++) f(a, b, y, n, n);
  printf("%g %x\n", y[1999], fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}
