// flags: -O2 -march=haswell
// A count is computed before the guards, although the first iteration leaves above it.
#include <fenv.h>
#include <stdio.h>
#define FLAGS fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)
float a[64 * 256], y[256];
int stop[64];
struct shape { float length, step; };
__attribute__((noinline)) void f(float *y, const float *a, const int *stop, const struct shape *s, long n) {
  for (long i = 0; i < n; i++) {
    if (stop[i]) break;
    long m = s->length / s->step;
    for (long j = 0; j < m; j++) y[j] += a[i * 256 + j];
  }
}
int main(void) {
  struct shape s = {100, 0.5f};
  stop[0] = 1;
  feclearexcept(FE_ALL_EXCEPT);
  for (int r = 0; r < 300; r++) f(y, a, stop, &s, 64);
  printf("%d\n", FLAGS);
}
