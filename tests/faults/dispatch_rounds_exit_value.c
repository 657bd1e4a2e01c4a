// flags: -O2
// Only the exit uses `r`. The baseline build calls the library's roundf, which ignores the rounding mode. A copy of the
// loop that is compiled for AVX2 adds 0.49999997 and truncates, so it must not run in another mode.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

__attribute__((noinline))
float gather(int *restrict out, const int *restrict a, const int *restrict tag, const float *restrict x, int n) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    float r = 0;
    if (a[i] > 3) {
      r = roundf(x[i]);
      out[k++] = a[i];
    }
    if (tag[i] < 0) return r;
  }
  return -1;
}

int a[1000], tag[1000], out[1000];
float x[1000];
int main(void) {
  for (int i = 0; i < 1000; i++) {
    a[i] = i % 2 ? 5 : 1;
    x[i] = 0.5f;
  }
  tag[501] = -1;
  fesetround(FE_DOWNWARD);
  float r = gather(out, a, tag, x, 1000);
  fesetround(FE_TONEAREST);
  printf("%g\n", r);
}
