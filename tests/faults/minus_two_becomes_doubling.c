// flags: -O2 -march=x86-64-v3 -ffp-contract=fast
// flags: -O3 -march=x86-64-v4 -ffp-contract=fast
// The back end turns `x * -2 - c / 1.5` into `c / -1.5 - (x + x)`, which overflows where a fused product does not.
#include <stdio.h>
#include <string.h>

enum { N = 4000 };
float a[N + 8], b[N + 8], c[N + 8], y[N];

__attribute__((noinline)) int keep(int n) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    float x = a[i];
    float sum = x * -2 - c[i] / 1.5f;
    if (b[i] > 0) y[k++] = sum;
  }
  return k;
}

int main(void) {
  for (volatile int i = 0; i < N; i++) a[i] = 2e38f, c[i] = -3e38f, b[i] = i * 7919 % 11 - 4.3f;
  volatile int n = N;
  unsigned hash = 0, bits;
  for (int round = 0; round < 20; round++)
    for (volatile int i = keep(n); i--;) memcpy(&bits, y + i, 4), hash = hash * 31 + bits;
  printf("%x %a\n", hash, y[100]);
}
