// flags: -O3 -march=x86-64-v3
// The factor is a long chain of operations on the counter. Stock LLVM unrolls the loop, folds it and rounds the product.
#include <stdio.h>
__attribute__((noinline)) void shift(float *restrict out, const float *x) {
  for (int i = 0; i < 64; i++) {
    unsigned h = (i + 1) * 0x9e3779b9u;
    h ^= h >> 16, h *= 0x85ebca6bu, h ^= h >> 13, h *= 0xc2b2ae35u, h ^= h >> 16;
    out[i] = (int)(h >> 8) * 3e-7f + x[i > 0 ? i - 1 : 0];
  }
}
float out[64], x[64];
int main(void) {
  for (volatile int i = 0; i < 64; i++) x[i] = i * 7919 % 100 * .17f;
  shift(out, x);
  unsigned hash = 0;
  for (int i = 0; i < sizeof out; i++) hash = hash * 31 + ((volatile unsigned char *)out)[i];
  printf("%x\n", hash);
}
