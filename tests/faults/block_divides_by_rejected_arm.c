// flags: -O2 -march=haswell
// flags: -O2
// Unrolled, the dividend is a constant. LLVM then divides it by both arms of the scalar choice, and one is a zero.
#include <fenv.h>
#include <stdio.h>

static const float weights[4] = {3, 5, 7, 9};

__attribute__((noinline)) void rate(int n, const float *restrict in, float *restrict out) {
  for (long i = 0; i < n; i++) {
    const float *p = in + 64 * i;
    float sum = 0;
#pragma nounroll
    for (int k = 0; k < 4; k++) sum += weights[k] / (p[k] != 0 ? p[k] : 2);
#pragma nounroll
    for (int k = 0; k < 64; k++) out[64 * i + (k ^ 7)] = p[k] * sum;
  }
}

float in[64 * 400], out[64 * 400];

int main(void) {
  volatile int n = 400;
  for (int round = 0; round < 100; round++) rate(n, in, out);
  printf("divide by zero %d\n", fetestexcept(FE_DIVBYZERO) != 0);
}
