// flags: -O3 -march=x86-64-v3
// A loop fills `w`. Stock LLVM unrolls both loops, and then rounds `w[i] * 0.3f` instead of fusing it.
#include <stdio.h>
__attribute__((noinline)) void shift(float *restrict out, const float *x) {
  float w[64];
  for (int i = 0; i < 64; i++) w[i] = 1.0f / (i + 1) + i * .37f;
  for (int i = 0; i < 64; i++) out[i] = w[i] * 0.3f + x[i > 0 ? i - 1 : 0];
}
float out[64], x[64];
int main(void) {
  for (volatile int i = 0; i < 64; i++) x[i] = i * 7919 % 100 * .17f;
  shift(out, x);
  unsigned hash = 0;
  for (int i = 0; i < 256; i++) hash = hash * 31 + ((volatile unsigned char *)out)[i];
  printf("%x\n", hash);
}
