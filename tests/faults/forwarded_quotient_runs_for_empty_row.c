// flags: -O2 -march=x86-64-v3
// flags: -O2
// A stored value is forwarded to its load, so the quotient is fixed in the inner loop. An empty row must not divide.
#include <fenv.h>
#include <stdio.h>

enum { N = 256 };
float a[N][N], copy[N][N], seen[N][N], y[N], d[N];

__attribute__((noinline)) void rows(int n, float *y, const float *d, float copy[][N], float seen[][N], const float a[][N]) {
  for (int i = 0; i < n; i++) {
    float s = 0, scale = d[i];
    for (int j = 0; j < i; j++) {
      copy[i][j] = scale;
      seen[i][j] = s;
      s = s * 0.5f + a[i][j] + 1 / copy[i][j];
    }
    y[i] = s + scale;
  }
}

int main(void) {
  volatile int n = N;
  for (int i = 0; i < N; i++) d[i] = i;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) rows(n, y, d, copy, seen, a);
  printf("%g, flags: %d\n", y[77], fetestexcept(FE_DIVBYZERO | FE_INVALID));
}
