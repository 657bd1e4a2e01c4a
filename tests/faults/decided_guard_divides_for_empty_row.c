// flags: -O2 -march=x86-64-v3
// flags: -O2
// Once the innermost loop is assumed to run, the quotient is fixed in the loop over `k`. An empty row must not divide.
#include <fenv.h>
#include <stdio.h>

enum { N = 128 };
float a[N][N], y[N], z[N], d[N];

__attribute__((noinline)) void rows(long n, long m) {
  for (long i = 0; i < n; i++) {
    float scale = d[i];
    for (long k = 0; k < i; k++) {
      float divisor = a[i][k], s = 0;
      for (long j = 0; j < m; j++) s = s * 0.5f + a[j][k], divisor = scale;
      y[k] += s + 1 / divisor;
    }
    z[i] = scale;
  }
}

int main(void) {
  volatile long n = N;
  for (int i = 0; i < N; i++) d[i] = i;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) rows(n, n);
  printf("%g, flags: %d\n", y[77], fetestexcept(FE_DIVBYZERO | FE_INVALID));
}
