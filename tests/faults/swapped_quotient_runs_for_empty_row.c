// flags: -O2 -march=x86-64-v3
// flags: -O2
// With the loops swapped, the quotient is fixed in the inner one. A row that has no terms must not divide.
#include <fenv.h>
#include <stdio.h>

enum { N = 128 };
double a[N][N], total[N][N], c[N][N];
int terms[N];

__attribute__((noinline)) void blend(int n, double c[restrict][N], const double a[][N], const double total[][N]) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < terms[i]; k++)
      for (int j = 0; j < n; j++) c[i][j] += a[k][j] * (1 / total[i][j]);
}

int main(void) {
  volatile int n = N;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] = i % 5, total[i][j] = terms[i] = i % 9 == 4 ? 0 : 100;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) blend(n, c, a, total);
  printf("%g, divide by zero: %d\n", c[77][5], fetestexcept(FE_DIVBYZERO) != 0);
}
