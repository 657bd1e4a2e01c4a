// flags: -O2 -march=x86-64-v3 -fno-math-errno
// flags: -O2 -fno-math-errno
// Once `t[i]` is forwarded, the call depends on an argument alone, and LLVM hoists it above the overlap check. `u` is `t`,
// so the source never takes the logarithm of `z`.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

double y[4000], cells[4000], kept[4000];
int x[4000];

__attribute__((noinline)) long f(double *restrict y, double *t, double *u, double z, double w, long n) {
  long k = 0;
  for (long i = 0; i < n; i++) {
    t[i] = z;
    u[i] = w;
    y[i] = log(t[i]);
    if (x[i]) kept[k++] = x[i];
  }
  return k;
}

int main(void) {
  for (int i = 0; i < 4000; i++) x[i] = i % 3;
  feclearexcept(FE_ALL_EXCEPT);
  for (int round = 0; round < 100; round++) f(y, cells, cells, 0, 2, 4000);
  printf("%a %d\n", y[1000], fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW));
}
