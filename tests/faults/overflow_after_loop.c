// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v3
// Stock LLVM folds the product after the loop, so it raises no flag.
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
  return total * 1e37f;
}
int x[128], found;
int main(void) {
  for (int i = 0; i < 128; i++) x[i] = i % 11;
  volatile float z = -51, r;
  for (int i = 0; i < 2000; i++) r = kernel(&found, x, z);
  printf("%a %d\n", r, fetestexcept(FE_OVERFLOW));
}
