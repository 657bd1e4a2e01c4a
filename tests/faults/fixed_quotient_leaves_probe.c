// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v3
// The divisor is zero, and the loop leaves before it divides. The quotient is fixed once the prelude has loaded that.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) void add(long n, long m, double *y, const double *a, const float *place, const double *pitch,
                                   double *restrict seen, const short *stop, double t) {
  for (long i = 0; i < n; i++) {
    double w = *pitch;
    seen[i] = w;
    if (stop[i]) break;
    long row = place[i] * (t / w);
    for (long j = 0; j < m; j++) y[j] += a[row * 256 + j];
  }
}

double a[1024], y[256];
float place[64];
double pitch, seen[64];
short stop[64] = {1};
volatile long n = 64, m = 256;
volatile double t = 3;

int main(void) {
  for (int call = 0; call < 300; call++) add(n, m, y, a, place, &pitch, seen, stop, t);
  printf("divide-by-zero %d\n", fetestexcept(FE_DIVBYZERO) != 0);
}
