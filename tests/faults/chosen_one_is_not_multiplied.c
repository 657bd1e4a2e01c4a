// With AVX-512, LLVM turns `x * (c ? g : 1)` into a masked product, which copies a denormal that the source flushes.
// flags: -O3 -march=x86-64-v4
#include <stdio.h>
#include <xmmintrin.h>
__attribute__((noinline)) void scale(long n, const int *restrict event, const float *restrict x, float gain,
                                     float *restrict y) {
  int depth = 0;
  for (long i = 0; i < n; i++) {
    depth += event[i];
    y[i] = x[i] * (depth > 0 ? gain : 1.0f);
  }
}
int event[4096];
float x[4096], y[4096];
int main(void) {
  for (int i = 0; i < 4096; i++) x[i] = 1e-40f;
  unsigned usual = _mm_getcsr();
  for (int call = 0; call < 20; call++) {
    _mm_setcsr(usual | _MM_FLUSH_ZERO_ON | 0x40);
    scale(4096, event, x, 3, y);
    _mm_setcsr(usual);
    printf("%a\n", y[1000]);
  }
}
