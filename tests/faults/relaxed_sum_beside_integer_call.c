// flags: -O2 -flto
// One relaxed sum does not open the bits of a call that returns an integer, which the link inlines and folds.
#include <stdio.h>

__attribute__((const, weak)) int level(float x, int y) { return (int)(x * x - 16785408.0f) + y; }

__attribute__((used)) float weight[1024];

__attribute__((noinline)) int keep(int n, const int *restrict x, int *restrict y, float rate) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    unsigned t = level(rate, x[i]);
    for (int j = 0; j < 12; j++) t = (t ^ t >> 15) * 0x2c1b3c6d;
    if (t & 64) {
#pragma clang fp reassociate(on)
      y[k++] = t, weight[i] += 1;
    }
  }
  return k;
}

int x[1024], y[1024];

int main(void) {
  volatile int n = 1024, i;
  unsigned hash = 0;
  for (i = 0; i < n; i++) x[i] = i;
  for (int round = 0; round < 100; round++)
    for (i = keep(n, x, y, 4097); i--;) hash = hash * 31 + y[i];
  printf("%x\n", hash);
}
