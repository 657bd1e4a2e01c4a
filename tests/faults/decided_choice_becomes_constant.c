// flags: -O3 -march=x86-64-v3
// Unrolling decides the choice, so stock LLVM folds and rounds the product although one arm is no constant.
#include <stdio.h>
__attribute__((noinline)) void shift(float *restrict out, const float *x) {
  float gain = x[5];
  for (int i = 0; i < 64; i++) out[i] = (i < 48 ? i * .37f : gain) * 0.3f + x[i > 0 ? i - 1 : 0];
}
float out[64], x[64];
int main(void) {
  for (volatile int i = 0; i < 64; i++) x[i] = i * 7919 % 100 * .17f;
  shift(out, x);
  unsigned hash = 0;
  for (int i = 0; i < sizeof out; i++) hash = hash * 31 + ((volatile unsigned char *)out)[i];
  printf("%x\n", hash);
}
