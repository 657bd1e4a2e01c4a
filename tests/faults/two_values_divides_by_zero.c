// flags: -O2 -march=x86-64-v4
// The divisor would be zero for the value that the state does not have, so the quotient must not be tried for both.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) void mark(int *restrict out, const int *x, const int *y, int n) {
  int state = 0;
  for (int i = 0; i < n; i++) {
    state = x[i] / (y[i] + state) > 3;
    out[i] = state;
  }
}

enum { N = 4000 };
int x[N], y[N], out[N];

int main(void) {
  for (int i = 0; i < N; i++)
    x[i] = 100;
  y[0] = 1;
  feclearexcept(FE_ALL_EXCEPT);
  mark(out, x, y, N);
  printf("%d %d\n", out[N - 1], fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
