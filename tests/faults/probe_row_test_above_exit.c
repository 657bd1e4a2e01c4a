// flags: -O2 -march=haswell
// The overlap test of a row needs a division, and the probe makes it before the exit that protects it.
#include <fenv.h>
#include <stdio.h>
#define FLAGS fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)
float a[1024 * 256], y[256];
int stop[64];
__attribute__((noinline)) void f(float *y, const float *a, const int *stop, long last, float t, long n, long m) {
  for (long i = 0; i < n; i++) {
    if (stop[i]) break;
    long row = t / (last - i);
    for (long j = 0; j < m; j++) y[j] += a[row * 256 + j];
  }
}
int main(void) {
  stop[40] = 1;
  feclearexcept(FE_ALL_EXCEPT);
  for (int r = 0; r < 300; r++) f(y, a, stop, 40, 1000, 64, 256);
  printf("%d\n", FLAGS);
}
