// A state has two values. Carried as a bit, they are constants, and LLVM divides them at compile time, to nearest.
// flags: -O3 -march=x86-64-v3
#include <fenv.h>
#include <stdio.h>
__attribute__((noinline)) void levels(long n, const int *restrict event, float *restrict y) {
  float level = 1;
  for (long i = 0; i < n; i++) {
    y[i] = level / 3;
    if (event[i] > 0) level = 2;
    if (event[i] < 0) level = 1;
  }
}
int event[4096];
float y[4096];
int main(void) {
  for (int i = 0; i < 4096; i++) event[i] = (i % 7 == 0) - (i % 11 == 0);
  fesetround(FE_DOWNWARD);
  for (int call = 0; call < 20; call++) {
    levels(4096, event, y);
    printf("%a %a\n", y[1000], y[1002]);
  }
}
