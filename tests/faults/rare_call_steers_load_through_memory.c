// flags: -O2 -march=x86-64-v3
// The result of a complex product reaches an address in the next iteration, by way of memory.
#include <stdio.h>
#include <math.h>
#include <complex.h>
double complex a[2000], b[2000]; double y[2000]; int w[2001], c[2000], yi[2000]; float t[2000];
static void init(void) { for (int i = 0; i < 2000; i++) a[i] = b[i] = __builtin_complex(1., 1.), c[i] = i % 3 == 0, t[i] = i;
  a[900] = __builtin_complex((double)INFINITY, (double)NAN); }
volatile long n = 2000;
__attribute__((noinline))
void f(const double complex *a, const double complex *b, int *restrict w, const int *c, const float *t, int *restrict y, long n) {
  int sum = 0;
  for (long i = 0; i < n; i++) {
    double complex z = a[i] * b[i];
    if (c[i]) w[i + 1] = (int)(1000 / (fabs(creal(z)) + fabs(cimag(z))));
    else sum += t[w[i]] > 3;
    y[i] = sum;
  }
}
int main(void) {
  init();
  for (int r = 0; r < 50; r++) f(a, b, w, c, t, yi, n);
  printf("%d\n", yi[1999]);
}
