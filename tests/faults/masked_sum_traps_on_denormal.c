// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// The source only copies the denormal sum. Adding `-0.0` to it traps if underflow is unmasked.
#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>

int kind[4000], where[4000];
float x[4000], y[4000];

__attribute__((noinline)) void totals(float sum, int n) {
  int last = 0;
  for (int i = 0; i < n; i++) {
    if (kind[i] == 5) {
      sum += x[i];
      last = i;
    }
    y[i] = sum;
    where[i] = last;
  }
}

int main(void) {
  kind[3000] = 5;
  x[3000] = 1;
  feenableexcept(FE_UNDERFLOW);
  totals(1e-40f, 4000);
  fedisableexcept(FE_UNDERFLOW);
  printf("%a %a %d\n", y[0], y[3999], where[3999]);
}
