// flags: -O3 -march=x86-64-v3
// Stock LLVM vectorizes the loop, unrolls it and puts `w` in registers. It then rounds `w[i] * 0.3f` instead of fusing it.
#include <stdio.h>

#define ROW(k) k + .1f, k + .2f, k + .3f, k + .7f, k + .9f, k + 1.1f, k + 1.3f, k + 1.7f

__attribute__((noinline)) void shift(float *restrict out, const float *x, float last) {
  float w[64] = {ROW(1), ROW(3), ROW(5), ROW(7), ROW(9), ROW(11), ROW(13), ROW(15)};
  w[63] = last;
  for (int i = 0; i < 64; i++) out[i] = w[i] * 0.3f + x[i > 0 ? i - 1 : 0];
}

float out[64], x[64];
int main(void) {
  for (volatile int i = 0; i < 64; i++) x[i] = i * 7919 % 100 * .17f;
  shift(out, x, 2);
  unsigned hash = 0;
  for (int i = 0; i < 256; i++) hash = hash * 31 + ((volatile unsigned char *)out)[i];
  printf("%x\n", hash);
}
