// flags: -O2 -march=x86-64-v3
// flags: -O2
// One copy's stored value is forwarded to the next copy, whose quotient is then fixed in a loop that may be empty.
#include <fenv.h>
#include <stdio.h>

enum { N = 256 };
float a[N][N], scales[N + 1][N], y[N], d[N];

__attribute__((noinline)) void rows(int n, float *restrict y, const float *restrict d, float scales[restrict][N],
                                    const float a[restrict][N]) {
  for (int i = 0; i < n; i++) {
    float scale = d[i];
    for (int j = 0; j < i; j++) {
      y[j] += a[i][j] + 1 / scales[i][j];
      scales[i + 1][j] = scale;
    }
  }
}

int main(void) {
  volatile int n = N;
  for (int i = 0; i < N; i++) d[i] = i;
  for (int i = 0; i < N * N; i++) scales[i / N][i % N] = 1;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) rows(n, y, d, scales, a);
  printf("%g, flags: %d\n", y[77], fetestexcept(FE_DIVBYZERO | FE_INVALID));
}
