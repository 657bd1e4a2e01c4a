// flags: -O2 -march=x86-64-v3
// flags: -O2
// With the loops swapped, a load is promoted with the quotient in its address. A row without terms must not divide.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

enum { N = 128 };
float a[2 * N][N], c[N][N], table[N];
float total[N][N], limit[N];
int terms[N];

__attribute__((noinline)) void blend(int n, float c[restrict][N], const float a[][N], const float total[][N]) {
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < terms[i]; k++)
      for (int j = 0; j < n; j++) c[i][j] += a[k][j] * table[(int)(400 / total[i][j])];
  }
}

int main(void) {
  volatile int n = N;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] = table[i] = i % 5, total[i][j] = terms[i] = i % 9 == 4 ? 0 : 100;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) blend(n, c, a, total);
  printf("%g, flags: %d\n", (double)c[77][5], fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW));
}
