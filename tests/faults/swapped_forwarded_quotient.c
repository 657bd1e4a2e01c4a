// flags: -O2 -march=x86-64-v3
// flags: -O2
// With the loops swapped and a store forwarded, the quotient is fixed in the loop over `k`, which some rows skip.
#include <fenv.h>
#include <stdio.h>

enum { N = 128 };
float a[N][N], y[N][N], copy[N][N], c[N], seen[N];
long count[N];

__attribute__((noinline)) void rows(long n, long m, float *copy, float y[][N], const float *c) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < count[i]; k++)
      for (long j = 0; j < m; j++) {
        copy[k * N + j] = c[j];
        seen[j] = 1;
        y[i][j] += a[k][j] * a[i][k] + 1 / copy[k * N + j];
      }
}

int main(void) {
  volatile long n = N;
  for (int i = 0; i < N; i++) c[i] = i + 1, count[i] = i % 5 * 9;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) rows(n, n, *copy, y, c);
  printf("%g, flags: %d\n", y[77][3], fetestexcept(FE_DIVBYZERO | FE_INVALID));
}
