// flags: -O2 -march=x86-64-v3
// flags: -O2
// Once the stride is taken to be one, the divisor's address is fixed in the inner loop. An empty row must not divide.
#include <fenv.h>
#include <stdio.h>

enum { N = 256 };
float a[N][N], y[N], d[N];

__attribute__((noinline)) void rows(long n, long inc, float *y, const float *d, const float a[][N]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < i; j++) y[j * inc] += a[i][j] + 1 / d[i + j * inc - j];
}

int main(void) {
  volatile long n = N, inc = 1;
  for (int i = 0; i < N; i++) d[i] = i;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) rows(n, inc, y, d, a);
  printf("%g, flags: %d\n", y[77], fetestexcept(FE_DIVBYZERO | FE_INVALID));
}
