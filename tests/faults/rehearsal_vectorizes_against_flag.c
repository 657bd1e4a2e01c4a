// flags: -O2 -march=x86-64-v3 -ffp-contract=fast -fno-vectorize
// The loop vectorizer would fuse these products. Without it, SLP packs them and puts a swap between them and their sums.
#include <stdio.h>

enum { N = 48, M = 256 };

__attribute__((noinline)) void mix(long n, float *restrict y, const float *restrict a, const float *restrict gain) {
  for (long i = 0; i < n; i++, a += 2 * M, gain += 2)
    for (long j = 0; j < M; j++) {
      y[2 * j] += a[2 * j + 1] * gain[1];
      y[2 * j + 1] += a[2 * j] * gain[0];
    }
}

float a[2 * M * N], y[2 * M];

int main(void) {
  volatile long n = N;
  for (int i = 0; i < 2 * M * N; i++) a[i] = (1 + i % 1000 * 7919 % 1000) / 999.f;
  mix(n, y, a, a + 77);
  for (int j = 0; j < 32; j++) printf("%a\n", y[j]);
}
