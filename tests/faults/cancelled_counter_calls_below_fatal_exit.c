// flags: -O2 -march=x86-64-v3 -fno-math-errno -ffp-contract=off
// flags: -O2 -march=x86-64-v3 -fno-math-errno
// flags: -O2 -fno-math-errno
// Both `i` and `column` move, but between two wraps their difference is fixed. LLVM then hoists the call above the first
// step, although the source fails before it ever makes it.
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>

double y[4000];
int x[5000];
jmp_buf failure;

__attribute__((noreturn, noinline, cold)) void fail(void) { longjmp(failure, 1); }

__attribute__((noinline)) void f(double *restrict y, const int *x, int offset, long width, long n) {
  long column = 0;
  for (long i = 0; i < n; i++) {
    if (x[i] == 0) fail();
    y[i] = x[column] + log((int)(i - column + offset));
    if (++column == width) column = 0;
  }
}

int main(void) {
  for (int i = 0; i < 5000; i++) x[i] = i % 3;
  feclearexcept(FE_ALL_EXCEPT);
  for (volatile int round = 0; round < 100; round++) {
    if (!setjmp(failure)) f(y, x, 0, 5000, 4000);
  }
  printf("%a %d\n", y[1000], fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW));
}
