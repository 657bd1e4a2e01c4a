// flags: -O2 -march=x86-64-v3
// flags: -O2
// With the loops swapped, a load is promoted out of the loop over `k`. The quotient in its address must not run for row 0.
#include <fenv.h>
#include <stdio.h>

enum { N = 64 };
float a[N][N], y[N][N], c[N], d[N], table[N];

__attribute__((noinline)) void look_up(long n, long m) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < i; k++)
      for (long j = 0; j < m; j++) y[i][j] += a[k][j] * table[(int)(c[j] / d[j])];
}

// Here the quotient needs no load.
__attribute__((noinline)) void resample(long n, long m) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < i; k++)
      for (long j = 0; j < m; j++) y[i][j] += a[k][j] * table[(int)((float)(int)j / (float)(int)i)];
}

int main(void) {
  volatile long n = N;
  for (int i = 0; i < N; i++) c[i] = i, d[i] = 2;
  feclearexcept(FE_ALL_EXCEPT);
  look_up(n, n);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO));
  feclearexcept(FE_ALL_EXCEPT);
  resample(n, n);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
