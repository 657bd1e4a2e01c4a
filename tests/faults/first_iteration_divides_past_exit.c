// flags: -O2 -march=haswell
// The prelude computes a load's condition for the first iteration, although that leaves above the division.
#include <fenv.h>
#include <stdio.h>
#define FLAGS fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)
#include <stdlib.h>
float a[64 * 256], y[256], d[64];
struct shape { long m; };
__attribute__((noinline)) void fail(void) { printf("%d\n", FLAGS); exit(0); }
__attribute__((noinline)) void f(float *y, const float *a, float t, const struct shape *s, long n, long len) {
  for (long i = 0; i < n; i++) {
    if (i >= len) { fail(); __builtin_unreachable(); }
    if (t / (len - i) > 0.5f)
      for (long j = 0; j < s->m; j++) y[j] += a[i * 256 + j];
  }
}
int main(void) {
  struct shape s = {256};
  feclearexcept(FE_ALL_EXCEPT);
  f(y, a, 100, &s, 64, 64);
  f(y, a, 100, &s, 64, 0);
}
