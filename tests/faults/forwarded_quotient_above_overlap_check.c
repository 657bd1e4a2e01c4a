// flags: -O2 -march=x86-64-v3
// flags: -O2
// Once `t[i]` is forwarded, the quotient depends on arguments alone and is computed above the overlap check. `u` is `t`,
// so the source never divides by `z`.
#include <fenv.h>
#include <stdio.h>

double y[4000], cells[4000], kept[4000];
int x[4000];

__attribute__((noinline)) long f(double *restrict y, double *t, double *u, double a, double z, double w, long n) {
  long k = 0;
  for (long i = 0; i < n; i++) {
    t[i] = z;
    u[i] = w;
    y[i] = a / t[i];
    if (x[i]) kept[k++] = x[i];
  }
  return k;
}

int main(void) {
  for (int i = 0; i < 4000; i++) x[i] = i % 3;
  feclearexcept(FE_ALL_EXCEPT);
  for (int round = 0; round < 100; round++) f(y, cells, cells, 1, 0, 2, 4000);
  printf("%a %d\n", y[1000], fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW));
}
