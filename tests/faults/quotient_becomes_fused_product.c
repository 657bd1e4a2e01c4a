// flags: -O2 -march=x86-64-v3 -ffp-contract=fast
// flags: -O3 -march=x86-64-v3 -ffp-contract=fast
// Unrolled, a division by a power of two is a product. Fused into its sum, that no longer overflows.
#include <stdio.h>

#define EIGHT 0.25f, 0.5f, 2, 4, 8, 0.125f, 16, 0.5f
static const float scales[64] = {EIGHT, EIGHT, EIGHT, EIGHT, EIGHT, EIGHT, EIGHT, EIGHT};

__attribute__((noinline)) void total(int n, const float *restrict x, float *restrict acc) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 64; j++) acc[j] += x[64 * i + j] / scales[j];
}

float x[64 * 64], acc[64];

int main(void) {
  volatile int n = 64;
  x[64 * 5] = 1e38f, acc[0] = -3e38f;
  total(n, x, acc);
  printf("%a\n", acc[0]);
}
