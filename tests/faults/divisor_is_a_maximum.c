// flags: -O2 -march=x86-64-v4
// flags: -O2 -march=x86-64-v3
// A quiet maximum is a choice. LLVM must not divide by its other arm in all lanes and choose afterwards.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

static const unsigned char order[16] = {0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15};

__attribute__((noinline)) void scale(int n, const float *restrict x, const float *restrict y, float *restrict out) {
  for (long i = 0; i < n; i++)
#pragma nounroll
    for (int k = 0; k < 16; k++) out[16 * i + order[k]] = x[16 * i + k] / fmaxf(y[16 * i + k], 1);
}

__attribute__((noinline)) int keep(float *restrict out, const float *x, const float *y, int n) {
  int m = 0;
  for (int i = 0; i < n; i++) {
    float q = x[i] / fmaxf(y[i], 1);
    if (q > 40) out[m++] = q;
  }
  return m;
}

enum { N = 6400 };
float x[N], y[N], out[N];

int main(void) {
  volatile int n = N;
  for (int i = 0; i < N; i++) x[i] = 100, y[i] = i % 5;
  scale(n / 16, x, y, out);
  printf("%g %d\n", out[N - 1], fetestexcept(FE_INVALID | FE_DIVBYZERO));
  int m = keep(out, x, y, n);
  printf("%d %d\n", m, fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
