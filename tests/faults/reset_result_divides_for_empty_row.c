// flags: -O2 -march=x86-64-v3
// flags: -O2
// Once `m > 0` is assumed, the loop over `k` resets `start` to a fixed quotient. Row 0 skips that loop, and must not divide.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

enum { N = 64 };
float a[N][N], d[N], y[N], last[N];

__attribute__((noinline)) void rows(long n, long m) {
  for (long i = 0; i < n; i++) {
    float start = 0, scale = d[i];
    for (long k = 0; k < i; k++) {
      float divisor = a[i][k], s = start;
      for (long j = 0; j < m; j++) s = s * 0.5f + a[j][k], divisor = scale;
      y[k] += s;
      start = fmaxf(1 / divisor, 3);
    }
    last[i] = start;
  }
}

int main(void) {
  volatile long n = N;
  for (int i = 0; i < N; i++) d[i] = i;
  feclearexcept(FE_ALL_EXCEPT);
  rows(n, n);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
