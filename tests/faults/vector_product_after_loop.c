// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v3
// The multiply-add after the loop has a vector type.
#include <stdio.h>
#include <fenv.h>
#include <math.h>
#include <complex.h>
static const int weights[128] = {1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6,4,2,7,5,3,1,6};
typedef float v4 __attribute__((vector_size(16)));
__attribute__((noinline)) v4 kernel(int *restrict found, const int *restrict x, v4 z) {
  int total = 0, last = -1;
  for (int i = 0; i < 128; i++) {
    if (x[i] > 5) last = i;
    total += weights[i];
  }
  *found = last;
  return (float)total * (v4){0.1f, 0.3f, 0.7f, 0.9f} + z;
}
int x[128], found;
int main(void) {
  for (int i = 0; i < 128; i++) x[i] = i % 11;
  volatile v4 z = {-51, -153, -357, -459}, r = kernel(&found, x, z);
  printf("%a %a %a %a\n", r[0], r[1], r[2], r[3]);
}
