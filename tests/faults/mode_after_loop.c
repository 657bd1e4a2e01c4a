// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v3
// Stock LLVM folds the quotient after the loop, rounding to nearest.
#include <stdio.h>
#include <fenv.h>
#include <math.h>
#include <complex.h>
static const int weights[128] = {1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6};
__attribute__((noinline)) float kernel(int *restrict found, const int *restrict x, float z) {
  int total = 0, last = -1;
  for (int i = 0; i < 128; i++) {
    if (x[i] > 5) last = i;
    total += weights[i];
  }
  *found = last;
  return total / 9.0f;
}
int x[128], found;
int main(void) {
  for (int i = 0; i < 128; i++) x[i] = i % 11;
  for (int m = 0; m < 2; m++) {
  fesetround(m ? FE_UPWARD : FE_DOWNWARD);
  volatile float z = -51, r;
  for (int i = 0; i < 2000; i++) r = kernel(&found, x, z);
  fesetround(FE_TONEAREST);
  printf("%a\n", r);
  }
}
