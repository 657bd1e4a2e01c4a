// flags: -O2 -march=x86-64-v3
// flags: -O2
// Past the border the quotient depends on arguments alone, and is computed before the loop of episodes. The whole loop
// lies within the border, so the source never divides by zero.
#include <fenv.h>
#include <stdio.h>
double y[4000];
int x[4000];
__attribute__((noinline)) void f(double *restrict y, const int *x, double a, double z, long delay, long n) {
  int last = 0;
  for (long i = 0; i < n; i++) {
    if (x[i]) last = x[i];
    int echo = 0;
    double divisor = a;
    if (i >= delay) {
      echo = x[i - delay];
      divisor = z;
    }
    y[i] = last + echo + a / divisor;
  }
}
int main(void) {
  for (int i = 0; i < 4000; i++) x[i] = i % 3;
  feclearexcept(FE_ALL_EXCEPT);
  for (int round = 0; round < 100; round++) f(y, x, 1, 0, 5000, 4000);
  printf("%a %d\n", y[1000], fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW));
}
