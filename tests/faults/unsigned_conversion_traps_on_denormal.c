// flags: -O2 -march=x86-64-v3
// A conversion never underflows. Its vector form subtracts zero first, which traps on a denormal if underflow is unmasked.
#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) void offsets(const float *restrict x, unsigned *restrict y, int n) {
  unsigned sum = 0;
  for (int i = 0; i < n; i++) {
    sum += (unsigned)x[i];
    y[i] = sum;
  }
}

float x[4000];
unsigned y[4000];
int main(void) {
  for (int i = 0; i < 4000; i++) x[i] = i % 2 ? 3 : 1e-40f;
  feenableexcept(FE_UNDERFLOW);
  offsets(x, y, 4000);
  fedisableexcept(FE_UNDERFLOW);
  printf("%u\n", y[3999]);
}
