// flags: -O2
// flags: -O2 -march=haswell
// The address is an integer sum, so it need not point into `table`. LLVM drops a store to an offset from a constant.
#include <stdint.h>
#include <stdio.h>
const int table[4000] = {1, 2, 3};
int a[4000], shadow[4000];
__attribute__((noinline))
void scan(uintptr_t delta, const int *restrict a, int n) {
  int s = 0;
  for (int i = 0; i < n; i++) {
    s += a[i];
    *(int *)((uintptr_t)&table[i] + delta) = s;
  }
}
int main(void) {
  for (int i = 0; i < 4000; i++) a[i] = i * 7919 % 11;
  long total = 0;
  for (int round = 0; round < 50; round++) {
    for (int i = 0; i < 4000; i++) shadow[i] = 0;
    scan((uintptr_t)shadow - (uintptr_t)table, a, 4000);
    for (int i = 0; i < 4000; i++) total += shadow[i];
  }
  printf("%ld\n", total);
}
