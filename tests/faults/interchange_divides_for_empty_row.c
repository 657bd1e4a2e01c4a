// flags: -O2 -march=x86-64-v3
// flags: -O2
// With the loops swapped, the quotient is fixed in the loop over `k` and leaves it, although some rows skip that loop.
#include <fenv.h>
#include <stdio.h>

enum { N = 64 };
float a[N][N], y[N][N], c[N], d[N], w[N];
long count[N];

__attribute__((noinline)) void scale(long n, long m) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < count[i]; k++)
      for (long j = 0; j < m; j++) y[i][j] += a[k][j] * (c[j] / d[j]);
}

// Here the quotient is the condition of a promoted load.
__attribute__((noinline)) void triangle(long n, long m) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < i; k++)
      for (long j = 0; j < m; j++) {
        float term = a[k][j];
        if (c[j] / d[j] > 1) term += w[j];
        y[i][j] += term;
      }
}

int main(void) {
  volatile long n = N;
  for (int i = 0; i < N; i++) c[i] = i, d[i] = 2, count[i] = i % 5;
  feclearexcept(FE_ALL_EXCEPT);
  scale(n, n);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO));
  feclearexcept(FE_ALL_EXCEPT);
  triangle(n, n);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
