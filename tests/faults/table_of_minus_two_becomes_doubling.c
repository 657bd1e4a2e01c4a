// flags: -O2 -march=x86-64-v3 -ffp-contract=fast
// flags: -O3 -march=x86-64-v3 -ffp-contract=fast
// Unrolled, a factor is -2. The back end makes a sum of that product, which overflows where a fused one does not.
#include <stdio.h>
#include <string.h>

enum { N = 4000, TAPS = 40 };
static const float taps[64] = {3, -2, 0.5f, 0.25f, 2, [5 ... 63] = 0.001f};
float a[N + 64], b[N + 64], c[N + 64], y[N];

__attribute__((noinline)) void filter(int n) {
  for (int i = 0; i < n; i++) {
    float sum = c[i], t = -b[i];
    for (int k = 0; k < TAPS; k++) sum += taps[k] * a[i + k];
    y[i] = sum;
  }
}

int main(void) {
  for (volatile int i = 0; i < N + 64; i++) a[i] = i % 100 ? 1 : 2e38f, c[i] = 3e38f;
  volatile int n = N;
  unsigned hash = 0, bits;
  for (int round = 0; round < 20; round++) {
    filter(n);
    for (volatile int i = 0; i < N; i++) memcpy(&bits, y + i, 4), hash = hash * 31 + bits;
  }
  printf("%x %a\n", hash, y[99]);
}
