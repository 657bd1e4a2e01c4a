// flags: -O2 -march=x86-64-v3
// flags: -O2
// Once the first loop is assumed to run, a sum gets a closed form. Its step must not be computed where its loop is skipped.
#include <fenv.h>
#include <stdio.h>

enum { N = 128 };
float x[N][N], z[N][N], w[N];
int last[N], terms[N];

__attribute__((noinline)) void rows(long n, long m, float scale) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < m; j++) z[i][j] += w[j];
    float s = 0; long t = 0;
    if (terms[i]) for (long j = 0; j < n; j++) {
      s += x[j][i];
      t += (long)(2 / (m > 0 ? scale : w[j]));
    }
    last[i] = s + t;
  }
}

int main(void) {
  volatile long n = N, m = N;
  volatile float scale = 0;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) rows(n, m, scale);
  printf("%d, flags: %d\n", last[77], fetestexcept(FE_DIVBYZERO | FE_INVALID));
}
