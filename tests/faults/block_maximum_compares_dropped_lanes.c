// flags: -O2 -march=haswell
// flags: -O2 -march=skylake-avx512
// flags: -O2
// The block loads whole pixels and shuffles `alpha` away. LLVM would take the maximum first, and `alpha` is a NaN.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

typedef struct {
  float colour[3], alpha;
} Pixel;

__attribute__((noinline)) void lighten(int n, const Pixel *a, const Pixel *b, Pixel *restrict out) {
  for (long i = 0; i < n; i++) {
#pragma unroll
    for (int k = 0; k < 12; k++) {
      long at = 8 * i + k / 3;
      out[at].colour[k % 3] = fmaxf(a[at].colour[k % 3], b[at].colour[k % 3]);
    }
  }
}

Pixel a[3200], b[3200], out[3200];

int main(void) {
  volatile int n = 400;
  for (int i = 0; i < 3200; i++) a[i].alpha = NAN;
  lighten(n, a, b, out);
  printf("invalid %d\n", fetestexcept(FE_INVALID) != 0);
}
