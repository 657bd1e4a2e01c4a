// flags: -O2 -march=x86-64-v3
// flags: -O2
// Once the first loop is assumed to run, the innermost count is fixed in the loop around it. An empty row must not divide.
#include <fenv.h>
#include <stdio.h>

enum { N = 128 };
float x[N][N], y[N][N], z[N][N], d[N], w[N];

__attribute__((noinline)) void rows(long n, long m) {
  for (long i = 0; i < n; i++) {
    float scale = d[i];
    for (long j = 0; j < m; j++) z[i][j] += scale;
    for (long j = 0; j < i; j++) {
      long count = (int)(100 / (m > 0 ? scale : w[j])) & 63;
      for (long k = 0; k < count; k++) y[i][j] += x[k][j];
    }
  }
}

int main(void) {
  volatile long n = N, m = N;
  for (int i = 0; i < N; i++) d[i] = i ? 2 : 0;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) rows(n, m);
  printf("%g, flags: %d\n", y[77][7], fetestexcept(FE_DIVBYZERO | FE_INVALID));
}
