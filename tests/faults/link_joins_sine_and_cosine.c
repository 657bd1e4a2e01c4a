// flags: -O2 -march=x86-64-v3 -fno-math-errno -flto
// The link inlines a function that takes the cosine, which then meets the loop's sine and becomes `sincos`.
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 4096 };
double x[N], y[N];

// This stands in for such a library.
double (*volatile sine)(double) = sin, (*volatile cosine)(double) = cos;
__attribute__((used)) void sincos(double x, double *s, double *c) { *s = nextafter(sine(x), 2), *c = cosine(x); }

__attribute__((const, weak)) double wave(double x) { return cos(x); }

__attribute__((noinline)) int keep(int n, const double *restrict x, double *restrict y) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    double t = sin(x[i]) + wave(x[i]);
    for (int j = 0; j < 16; j++) t = t / (fabs(t) + 0.999);
    if (t > 0.01) y[k++] = t;
  }
  return k;
}

int main(void) {
  for (int i = 0; i < N; i++) x[i] = 6.0 * i / N;
  volatile int n = N;
  unsigned long hash = 0, bits;
  for (int round = 0; round < 5; round++)
    for (volatile int i = keep(n, x, y); i--;) memcpy(&bits, &y[i], 8), hash = hash * 31 + bits;
  printf("%lx\n", hash);
}
