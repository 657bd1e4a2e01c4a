// flags: -O2 -march=haswell
// A count is computed before the guards, from loads that the prelude has skipped.
#include <fenv.h>
#include <stdio.h>
#define FLAGS fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)
float a[64 * 256], y[64 * 256];
struct shape { float length, step; };
__attribute__((noinline)) void f(float *y, const float *a, const struct shape *s, long n, long p) {
  for (long i = 0; i < n; i++) {
    y[i * 256 + 255] = 1;
    for (long k = 0; k < p; k++) {
      long m = s->length / s->step;
      for (long j = 0; j < m; j++) y[i * 256 + j] += a[k * 256 + j];
    }
  }
}
int main(void) {
  struct shape s = {100, 0.5f};
  feclearexcept(FE_ALL_EXCEPT);
  for (int r = 0; r < 300; r++) f(y, a, &s, 64, 0);
  printf("%d\n", FLAGS);
}
