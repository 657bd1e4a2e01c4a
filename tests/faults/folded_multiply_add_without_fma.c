// flags: -O2
// flags: -O3
// LLVM folds a multiply-add of three constants with one rounding, even for a target that would round twice.
#include <stdio.h>

#define EIGHT(b) b + 1.1f, b + 2.3f, b + 3.7f, b + 4.9f, b + 5.3f, b + 6.1f, b + 7.7f, b + 8.3f
static const float w[48] = {EIGHT(0), EIGHT(1), EIGHT(2), EIGHT(3), EIGHT(4), EIGHT(5)};

__attribute__((noinline)) void blend(int n, const float *restrict x, float *restrict acc) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 48; j++) acc[j] += x[i] * (w[j] * 0.1f - 0.3f);
}

float x[64], acc[48];

int main(void) {
  volatile int n = 64;
  x[5] = 1;
  blend(n, x, acc);
  for (int j = 0; j < 48; j++) printf("%a\n", acc[j]);
}
