// flags: -O3 -march=x86-64-v3 -ffp-contract=fast
// Needs LANEJAM=force. The back end expands powi into products, and fuses the last one.
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) void kernel(int n, float *restrict out, const float *x, const float *y, float *last) {
  for (int i = 0; i < n; i++) out[i] = __builtin_powif(x[i > 0 ? i - 1 : 0], 3) + y[i];
}

float out[8192], x[4096], y[4096], last[4096];
int main(void) {
  for (volatile int i = 0; i < 4096; i++) x[i] = i * 7919 % 100 * .17f, y[i] = i * 613 % 97 * .19f;

  unsigned hash = 0;
  for (int call = 0; call < 200; call++) {
    kernel(4096, out, x, y, last);
    for (int i = 0; i < sizeof out; i++) hash = hash * 31 + ((volatile unsigned char *)out)[i];
  }
  printf("%x\n", hash);
}
