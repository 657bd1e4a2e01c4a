// flags: -O2 -flto
// flags: -O2 -flto -ffp-contract=fast
// The link inlines a call that returns an integer into the AVX-512 version, which fuses its multiply-add.
#include <stdio.h>

__attribute__((const, weak)) int level(float x) { return x * x - 3e6f; }

__attribute__((noinline)) int keep(int n, const float *restrict x, int *restrict y) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    unsigned t = level(x[i]);
#pragma unroll
    for (int j = 0; j < 24; j++) t = (t << 7 | t >> 25) + __builtin_clz(t | 1);
    if (t & 64) y[k++] = t;
  }
  return k;
}

float x[1024];
int y[1024];

int main(void) {
  volatile int n = 1024, i;
  unsigned hash = 0;
  for (i = 0; i < n; i++) x[i] = i * 3.7f;
  for (int round = 0; round < 100; round++)
    for (i = keep(n, x, y); i--;) hash = hash * 31 + y[i];
  printf("%x\n", hash);
}
