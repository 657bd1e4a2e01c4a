// flags: -O2 -march=haswell
// flags: -O2
// The terms of `sum` precede the check and `c / d` follows it, but it has the shape of `a / b` and so shares a vector.
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) _Noreturn void die(void) {
  printf("divide by zero %d\n", fetestexcept(FE_DIVBYZERO) != 0);
  exit(0);
}

__attribute__((noinline)) void scale(int n, const float *restrict in, int *restrict sums, float *restrict out) {
  for (long i = 0; i < n; i++) {
    const float *p = in + 32 * i;
    float *q = out + 64 * i;
    float a = p[0], b = p[1], c = p[2], d = p[3];
    q[0] = a / b;
    q[1] = a + b;
    q[2] = a * b;
    q[3] = a - b;
    int sum = sums[8 * i];
#pragma nounroll
    for (int k = 0; k < 4; k++) sum += (int)q[k];
    if (sum < 0) die();
    sums[8 * i + 8] = sum;
    q[4] = c / d;
    q[5] = c + d;
    q[6] = c * d;
    q[7] = c - d;
#pragma unroll
    for (int k = 8; k < 64; k++) q[k] = c * (k + 2.5f);
  }
}

float in[32 * 400], out[64 * 400];
int sums[8 * 401];

int main(void) {
  volatile int n = 400;
  for (int i = 0; i < 32 * 400; i++) in[i] = i % 32 + 1;
  in[32 * 5] = -1000;
  in[32 * 5 + 3] = 0;
  scale(n, in, sums, out);
}
