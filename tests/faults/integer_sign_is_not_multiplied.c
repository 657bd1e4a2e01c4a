// An integer state of two values becomes a choice of floats, and AVX-512 skips the product by one that flushes a denormal.
// flags: -O3 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
#include <stdio.h>
#include <math.h>
#include <xmmintrin.h>
__attribute__((noinline)) void f(long n, const int *restrict event, const float *restrict x, float *restrict y) {
  int s = 1;
  for (long i = 0; i < n; i++) {
    if (event[i] > 3) s = -s; y[i] = x[i] * s;
  }
}
int event[4096];
float x[4096], y[4096];
int main(void) {
  for (volatile int i = 0; i < 4096; i++) event[i] = i * 7919 % 13 - 6, x[i] = i % 3 == 0 ? 1e-40f : i % 3 == 1 ? 0 : i * .37f;
  unsigned usual = _mm_getcsr(), modes[] = {0, 0x8040, 0x2000, 0x4000};
  for (int mode = 0; mode < 4; mode++) {
    unsigned hash = 0;
    for (int call = 0; call < 50; call++) {
      _mm_setcsr(usual | modes[mode]);
      f(4096, event, x, y);
      _mm_setcsr(usual);
      for (int i = 0; i < sizeof y; i++) hash = hash * 31 + ((volatile unsigned char *)y)[i];
    }
    printf("%x\n", hash);
  }
}
