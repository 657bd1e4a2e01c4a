// flags: -O3 -march=x86-64-v4
// A loop of 192 trips is unrolled, which drops the product with one that flushes denormals.
#include <stdio.h>
static const float w[192] = {[0 ... 63] = 1, [64 ... 191] = 3};

__attribute__((noinline)) void kernel(int n, float *restrict out, const float *x, const float *y) {
  for (int i = 0; i < 192; i++) out[i] = w[i] * x[i > 0 ? i - 1 : 0];
}

float out[8192], x[4096], y[4096];
int main(void) {
  for (volatile int i = 0; i < 4096; i++) x[i] = i * 7919 % 100 * .17f, y[i] = i * 613 % 97 * .19f;
  for (volatile int i = 0; i < 4096; i++) x[i] = i * 1e-42f;
  __builtin_ia32_ldmxcsr(0x9fc0);
  unsigned hash = 0;
  for (int call = 0; call < 200; call++) {
    kernel(4096, out, x, y);
    for (int i = 0; i < sizeof out; i++) hash = hash * 31 + ((volatile unsigned char *)out)[i];
  }
  printf("%x\n", hash);
}
