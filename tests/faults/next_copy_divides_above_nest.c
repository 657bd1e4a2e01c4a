// flags: -O2 -march=x86-64-v3
// flags: -O2
// A copy takes the argument that the copy before it stores, so its quotient is fixed in the nest. No row has any work.
#include <fenv.h>
#include <stdio.h>

enum { N = 128 };
float a[N][N], y[N], latest[N];
int count[N];

__attribute__((noinline)) void rows(long n, float fill) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < count[i]; j++) {
      y[j] += a[i][j] + 1 / latest[j];
      latest[j] = fill;
    }
}

int main(void) {
  volatile long n = N;
  for (int i = 0; i < N; i++) latest[i] = 1;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) rows(n, n - N);
  printf("%g, flags: %d\n", y[77], fetestexcept(FE_DIVBYZERO | FE_INVALID));
}
