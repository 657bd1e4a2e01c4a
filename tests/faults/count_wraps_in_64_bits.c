// flags: -O2
// flags: -O2 -march=x86-64-v3
// `4 * n` wraps to 160, so the outer loop ends after 40 iterations and not after `n`.
#include <stdint.h>
#include <stdio.h>

__attribute__((noinline)) long column_sums(const float *restrict a, float *restrict sums, uint64_t n, long rows) {
  float *next = sums;
  for (uint64_t i = 0; i != 4 * n; i += 4) {
    float sum = 0;
    for (long row = 0; row < rows; row++) sum += a[row * 64 + (next - sums)];
    *next++ = sum;
  }
  return next - sums;
}

float a[64 * 64], sums[64];
volatile uint64_t n = (1ull << 62) + 40;
volatile long rows = 64;

int main(void) {
  for (int i = 0; i < 64 * 64; i++) a[i] = i % 13;
  long count = column_sums(a, sums, n, rows);
  printf("%ld %g %g\n", count, sums[39], sums[40]);
}
