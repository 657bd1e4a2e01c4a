// flags: -O3 -march=x86-64-v3 -ffp-contract=fast
// Once unrolled, the product with one vanishes, and stock LLVM fuses the product below it.
#include <stdio.h>
static const float w[64] = {[0 ... 31] = 1, [32 ... 63] = 3};

__attribute__((noinline)) void kernel(int n, float *restrict out, const float *x, const float *y) {
  for (int i = 0; i < 64; i++) out[i] = x[i > 0 ? i - 1 : 0] * y[i] * w[i] + y[i];
}

float out[8192], x[4096], y[4096];
int main(void) {
  for (volatile int i = 0; i < 4096; i++) x[i] = i * 7919 % 100 * .17f, y[i] = i * 613 % 97 * .19f;

  unsigned hash = 0;
  for (int call = 0; call < 200; call++) {
    kernel(4096, out, x, y);
    for (int i = 0; i < sizeof out; i++) hash = hash * 31 + ((volatile unsigned char *)out)[i];
  }
  printf("%x\n", hash);
}
