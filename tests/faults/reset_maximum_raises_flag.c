// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// `seed[i]` is NaN wherever no segment starts. The source never takes the maximum of those.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) void peaks(const int *restrict starts, const float *restrict seed, const float *restrict x,
                                     float *restrict y, int n) {
  float peak = 0;
  for (int i = 0; i < n; i++) {
    float first = seed[i];
    peak = fmaxf(starts[i] ? first : peak, x[i]);
    y[i] = peak;
  }
}

int starts[4000];
float seed[4000], x[4000], y[4000];
int main(void) {
  for (int i = 0; i < 4000; i++) {
    starts[i] = i % 50 == 0;
    seed[i] = starts[i] ? 1 : NAN;
    x[i] = i % 13;
  }
  feclearexcept(FE_ALL_EXCEPT);
  peaks(starts, seed, x, y, 4000);
  int invalid = fetestexcept(FE_INVALID) != 0;
  printf("%g, invalid %d\n", y[3999], invalid);
}
