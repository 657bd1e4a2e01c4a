// flags: -O2 -march=x86-64-v3
// flags: -O2
// Once `first` is taken to be clear, the quotient depends on arguments alone and is computed before the loop of episodes.
// The flag is never cleared, so the source never divides by zero.
#include <fenv.h>
#include <stdio.h>
double y[4000];
int x[4000];
__attribute__((noinline)) double f(double *restrict y, const int *x, double a, double z, long n) {
  int first = 1;
  double best = 0;
  for (long i = 0; i < n; i++) {
    y[i] = a / (first ? a : z);
    if (x[i] < 0 && (first || x[i] > best)) {
      best = x[i];
      first = 0;
    }
  }
  return best;
}
int main(void) {
  for (int i = 0; i < 4000; i++) x[i] = i % 3;
  feclearexcept(FE_ALL_EXCEPT);
  for (int round = 0; round < 100; round++) y[0] = f(y, x, 1, 0, 4000);
  printf("%a %d\n", y[1000], fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW));
}
