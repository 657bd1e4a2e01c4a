// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// `gain` only ever takes two values, so it is carried as one bit and each lane's update is worked out for both. The
// source multiplies the large elements by the small gain only, and never overflows.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) void control(const float *restrict x, float *restrict y, int n) {
  float gain = 0.25f;
  for (int i = 0; i < n; i++) {
    y[i] = gain;
    gain = x[i] * gain > 1 ? 0.25f : 16.0f;
  }
}

float x[4000], y[4000];
int main(void) {
  for (int i = 0; i < 4000; i++) x[i] = 1e38f;
  feclearexcept(FE_ALL_EXCEPT);
  control(x, y, 4000);
  int overflow = fetestexcept(FE_OVERFLOW) != 0;
  printf("%g, overflow %d\n", y[3999], overflow);
}
