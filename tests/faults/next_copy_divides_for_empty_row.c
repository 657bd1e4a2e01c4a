// flags: -O2 -march=x86-64-v3
// flags: -O2
// A copy takes what the copy before it stores, so its quotient is fixed in the shared loop. That loop may be empty.
#include <fenv.h>
#include <stdio.h>

enum { N = 128 };
float a[N][N], y[N], z[N], d[N], latest[N];

__attribute__((noinline)) void rows(long n) {
  for (long i = 0; i < n; i++) {
    float scale = d[i];
    for (long j = 0; j < i; j++) {
      y[j] += a[i][j] + 1 / latest[j];
      latest[j] = scale;
    }
    z[i] = scale;
  }
}

int main(void) {
  volatile long n = N;
  for (int i = 0; i < N; i++) d[i] = i, latest[i] = 1;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) rows(n);
  printf("%g, flags: %d\n", y[77], fetestexcept(FE_DIVBYZERO | FE_INVALID));
}
