// flags: -O2 -march=haswell
// The prelude computes a load's condition for the first iteration of a loop that is not entered.
#include <fenv.h>
#include <stdio.h>
#define FLAGS fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)
float a[64 * 256], y[64*256], d[64];
struct shape { long m; };
__attribute__((noinline)) void f(float *y, const float *a, float t, const struct shape *s, long n, long p) {
  for (long i = 0; i < n; i++) {
    y[i * 256 + 255] = 1;
    for (long k = 0; k < p; k++)
      if (t / (p - k) > 0.5f)
        for (long j = 0; j < s->m; j++) y[i * 256 + j] += a[k * 256 + j];
  }
}
int main(void) {
  struct shape s = {200};
  feclearexcept(FE_ALL_EXCEPT);
  for (int r = 0; r < 300; r++) f(y, a, 100, &s, 64, 0);
  printf("%d\n", FLAGS);
}
