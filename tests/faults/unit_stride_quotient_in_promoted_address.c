// flags: -O2 -march=x86-64-v3
// flags: -O2
// With the stride assumed to be one, a load is promoted with the quotient in its address. An empty row must not divide.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

enum { N = 128 };
float x[2 * N * N], y[N], z[N], d[N], table[N];

__attribute__((noinline)) void rows(long n, long inc, const float *x, float *restrict y) {
  for (long i = 0; i < n; i++) {
    float scale = d[i];
    for (long j = 0; j < i; j++) y[j * inc] += x[i * N + j * inc] + table[(int)(1 / (inc == 1 ? scale : x[j * inc]))];
    z[i] = scale;
  }
}

int main(void) {
  volatile int n = N;
  volatile long inc = 1;
  for (int i = 0; i < N; i++) d[i] = i;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) rows(n, inc, x, y);
  printf("%g, flags: %d\n", (double)y[77], fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW));
}
