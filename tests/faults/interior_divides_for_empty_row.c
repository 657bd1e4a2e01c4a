// flags: -O2 -march=x86-64-v3
// flags: -O2
// Past the border the quotient is fixed in the loop over `k` and leaves it, although the first row skips that loop.
#include <fenv.h>
#include <stdio.h>

enum { N = 64 };
float a[N * N], y[N * N], c[N], d[N], w[N];

__attribute__((noinline)) void sum(long n, long m, float *c, float *d, float *w, float *restrict y) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      float total = 0;
      for (long k = 0; k < i; k++) {
        float term = a[k * N + j];
        if ((j + k > 2 ? c[j] : term) / d[j] > 1) term += w[j];
        total += term;
      }
      y[i * N + j] = total;
    }
}

int main(void) {
  volatile long n = N;
  for (int i = 0; i < N; i++) c[i] = i, d[i] = 2;
  feclearexcept(FE_ALL_EXCEPT);
  sum(n, n, c, d, w, y);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
