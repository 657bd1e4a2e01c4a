// flags: -O3 -march=x86-64-v3
// The zeros of w become constants, and so does w[i] + 7.7f. Stock LLVM rounds the product.
#include <stdio.h>

__attribute__((noinline)) void kernel(int n, float *restrict out, const float *x, const float *y) {
  float w[64] = {0};
  w[5] = y[3];
  for (int i = 0; i < 64; i++) out[i] = (w[i] + 7.7f) * 0.3f + x[i > 0 ? i - 1 : 0];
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
