// flags: -O2 -march=x86-64-v3
// flags: -O2
// With the loops swapped, the inner loop's guard stands above the loop over `k`. It must not divide if that is empty.
#include <fenv.h>
#include <stdio.h>

enum { N = 64 };
float a[N][N], y[N * N];

__attribute__((noinline)) void rows(long n, long m, long slope, long inc, float scale, float *restrict x) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < i * (slope & 1); k++)
      if (1 / (inc == 1 ? scale : (float)k) > 0)
        for (long j = 0; j < m; j++) x[(i * N + j) * inc] += a[k][j];
}

volatile long size = N, slope, inc = 1;
volatile float unset;

int main(void) {
  feclearexcept(FE_ALL_EXCEPT);
  rows(size, size, slope, inc, unset, y);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
