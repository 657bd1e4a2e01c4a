// flags: -O2 -march=x86-64-v3 -fno-math-errno
// flags: -O3 -march=x86-64-v3 -fno-math-errno
// What LLVM's vector loop leaves over is unrolled. Its sine then meets the cosine below the loop, and becomes `sincos`.
#include <math.h>
#include <stdio.h>

enum { N = 1025 };
double x[N], y[N], z;

// This stands in for a library whose `sincos` differs from its `sin`.
double (*volatile sine)(double) = sin, (*volatile cosine)(double) = cos;
void sincos(double x, double *s, double *c) { *s = nextafter(sine(x), 2), *c = nextafter(cosine(x), 2); }

__attribute__((noinline)) int waves(void) {
  int last = -1;
  for (int i = 0; i < N; i++) {
    double t = sin(x[i]);
    for (int j = 0; j < 6; j++) t = 3 / (t + 0.9);
    y[i] = t;
    if (t > 1.3) last = i;
  }
  z = cos(x[N - 1]);
  return last;
}

int main(void) {
  for (volatile int i = 0; i < N; i++) x[i] = 0.1 * i;
  int last = waves();
  printf("%d %a %a\n", last, y[N - 1], z);
}
