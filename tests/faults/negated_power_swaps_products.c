// flags: -O2 -march=x86-64-v3 -ffp-contract=fast
// flags: -O3 -march=x86-64-v4 -ffp-contract=fast
// The back end writes the power out, moves its negation and swaps the terms, so it fuses the second product.
#include <stdio.h>
#include <string.h>

enum { N = 4000 };
float a[N + 8], b[N + 8], c[N + 8], y[N];

__attribute__((noinline)) int keep(int n) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    float x = a[i];
    float sum = __builtin_powif(-x, 3) * x + (c[i] / 3 + 1) / b[i] * c[i + 1];
    if (b[i] > 0) y[k++] = sum;
  }
  return k;
}

int main(void) {
  for (volatile int i = 0; i < N; i++) a[i] = 1 + i / 7001.0f, c[i] = -0.29f + i / 9001.0f, b[i] = i * 7919 % 11 - 4.3f;
  volatile int n = N;
  unsigned hash = 0, bits;
  for (int round = 0; round < 20; round++)
    for (volatile int i = keep(n); i--;) memcpy(&bits, y + i, 4), hash = hash * 31 + bits;
  printf("%x %a\n", hash, y[100]);
}
