// flags: -O2 -march=x86-64-v3
// flags: -O2
// Once `t[i]` is forwarded, the quotient depends on arguments alone and is computed above the test of the count. The
// bounds check fails in the first iteration, so the source never divides.
#include <fenv.h>
#include <setjmp.h>
#include <stdio.h>

double y[4000], t[4000], u[4000], kept[4000];
int x[4000];
jmp_buf failure;

__attribute__((noreturn, noinline, cold)) void fail(void) { longjmp(failure, 1); }

__attribute__((noinline)) long f(double *restrict y, double *t, double *u, double a, double z, long size, long n) {
  long k = 0;
  for (long i = 0; i < n; i++) {
    if (i >= size) fail();
    t[i] = z;
    u[i] = a;
    y[i] = a / t[i];
    if (x[i]) kept[k++] = x[i];
  }
  return k;
}

int main(void) {
  for (int i = 0; i < 4000; i++) x[i] = i % 3;
  feclearexcept(FE_ALL_EXCEPT);
  for (volatile int round = 0; round < 100; round++) {
    if (!setjmp(failure)) f(y, t, u, 1, 0, 0, 4000);
  }
  printf("%a %d\n", y[1000], fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW));
}
