// flags: -O3 -march=x86-64-v3
// One version folds the factor to 1 or -1 and copies a denormal, which the other flushes.
#include <stdio.h>

__attribute__((noinline)) void kernel(int n, float *restrict out, const float *x, const float *y) {
  int d = 0;
  for (int i = 0; i < n; i++) {
    d += y[i] > 9 ? 1 : -1;
    out[i] = x[i] * (1 - 2 * (i & 1)); out[i + 4096] = d;
  }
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
