// flags: -O2 -march=x86-64-v3
// flags: -O2 -march=x86-64-v4
// A scalar `no_caller_saved_registers` function must not gain a `vzeroupper`, which clears the registers that it has just restored.
#include <stdio.h>

typedef int Vector __attribute__((vector_size(32)));
int x[3000], y[3000];
volatile long size = 3000;
volatile Vector before = {1, 2, 3, 4, 5, 6, 7, 8}, after;

__attribute__((no_caller_saved_registers, noinline)) void scan(int *restrict y, const int *restrict x, long n) {
  int sum = 0;
  for (long i = 0; i < n; i++) y[i] = sum += x[i];
}

int main(void) {
  Vector kept = before;
  scan(y, x, size);
  after = kept;
  printf("%d\n", after[7]);
}
