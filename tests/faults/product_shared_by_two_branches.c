// flags: -O3 -march=x86-64-v3 -ffp-contract=fast
// Stock LLVM's vectorizer merges the two products, and then fuses neither.
#include <stdio.h>

__attribute__((noinline)) void kernel(int n, float *restrict out, const float *x, const float *y) {
  for (int i = 0; i < n; i++) {
    float a = x[i > 0 ? i - 1 : 0], b = y[i];
    if (a > 9) out[i] = a * b + 1.3f;
    else if (b > 3) out[i + 4096] = a * b - 2.7f;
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
