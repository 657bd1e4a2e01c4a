// flags: -O2 -march=x86-64-v3
// flags: -O2
// Once the first loop is assumed to run, the quotient is fixed in the loop that packs a panel, which may be skipped.
#include <fenv.h>
#include <stdio.h>

enum { N = 128 };
double a[N][N], b[N][N], c[N][N], d[N], z[N][N];

__attribute__((noinline)) void multiply(long n, long depth, long m, int has_terms) {
  for (long i = 0; i < n; i++) {
    double scale = d[i];
    for (long j = 0; j < m; j++) z[i][j] += scale;
    for (long j = 0; j < n; j++)
      if (has_terms)
        for (long k = 0; k < depth; k++) c[i][j] += a[i][k] * (1 / (m > 0 ? scale : a[i][k])) * b[k][j];
  }
}

int main(void) {
  volatile long n = N, m = N, no = 0;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) multiply(n, n, m, no);
  printf("%g, flags: %d\n", c[77][77], fetestexcept(FE_DIVBYZERO | FE_INVALID));
}
