// With AVX-512, LLVM turns `x - (c ? g : 0)` into a masked difference. Rounded down, the source's 0 - 0 is -0.
// flags: -O3 -march=x86-64-v4
#include <fenv.h>
#include <stdio.h>
__attribute__((noinline)) void lower(long n, const int *restrict event, const float *restrict x, float bias,
                                     float *restrict y) {
  int depth = 0;
  for (long i = 0; i < n; i++) {
    depth += event[i];
    y[i] = x[i] - (depth > 0 ? bias : 0.0f);
  }
}
int event[4096];
float x[4096], y[4096];
int main(void) {
  fesetround(FE_DOWNWARD);
  for (int call = 0; call < 20; call++) {
    lower(4096, event, x, 3, y);
    printf("%a\n", y[1000]);
  }
}
