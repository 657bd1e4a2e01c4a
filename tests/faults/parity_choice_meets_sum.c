// flags: -O3 -march=x86-64-v3 -ffp-contract=fast
// Stock LLVM unrolls the loop by a factor, which decides the choice. The product then meets its sum and is fused.
#include <stdio.h>

__attribute__((noinline)) void kernel(int n, float *restrict out, const float *x, const float *y) {
  int d = 0;
  for (int i = 0; i < n; i++) {
    d += y[i] > 9 ? 1 : -1;
    out[i] = (i & 1 ? d * 1.7f : x[i]) + y[i];
  }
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
