// flags: -O2 -march=x86-64-v4
// Integers are divided as doubles. With AVX-512, LLVM must not move the choice of a harmless divisor past the division.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) void divide(int *restrict out, const int *x, const int *y, int n) {
  for (int i = 0; i < n; i++)
    if (y[i] != 0)
      out[i] = x[i] / y[i];
}

enum { N = 4000 };
int x[N], y[N], out[N];

int main(void) {
  for (int i = 0; i < N; i++) {
    x[i] = 100;
    y[i] = i % 5;
  }
  feclearexcept(FE_ALL_EXCEPT);
  divide(out, x, y, N);
  printf("%d %d\n", out[N - 1], fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
