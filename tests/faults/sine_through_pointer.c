// flags: -O2 -march=x86-64-v3 -fno-math-errno
// A sine and a cosine that came through pointers are no intrinsics, yet the back end makes `sincos` of them.
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 4096 };
double x[N + 1], y[N];

// This stands in for a library whose `sincos` differs from its `sin`, as glibc's did before 2.36.
double (*volatile sine)(double) = sin, (*volatile cosine)(double) = cos;
void sincos(double x, double *s, double *c) { *s = nextafter(sine(x), 2), *c = cosine(x); }

static void hold_with(double f(double), double g(double), int n, const double *restrict x, double *restrict y) {
  double last = 0;
  for (int i = 0; i < n; i++) {
    double t = f(x[i]) / g(x[i + 1]);
    for (int j = 0; j < 6; j++) t = 3 / (t + 0.9);
    y[i] = last = t > 0 ? t : last;
  }
}

__attribute__((noinline)) void hold(int n, const double *restrict x, double *restrict y) { hold_with(sin, cos, n, x, y); }

int main(void) {
  for (volatile int i = 0; i <= N; i++) x[i] = 6.0 * i / N;
  volatile int n = N;
  for (int round = 0; round < 5; round++) hold(n, x, y);
  unsigned long hash = 0, bits;
  for (volatile int i = 0; i < N; i++) memcpy(&bits, &y[i], 8), hash = hash * 31 + bits;
  printf("%lx\n", hash);
}
