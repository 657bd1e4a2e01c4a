// flags: -O2 -march=x86-64-v3
// flags: -O2
// A witness of a cell is the `memset` that clears its struct, which is neither a load nor a store.
#include <stdio.h>

typedef struct { long sum, count; } Total;

__attribute__((noinline)) void add_up(Total *total, const long *x, long n) {
  for (long i = 0; i < n; i++) {
    if (x[i] > 0) total->sum += x[i], total->count++;
    else if (x[i] < -4) *total = (Total){0, 0};
  }
}

long x[1000];

int main(void) {
  Total total = {0, 0};
  for (int i = 0; i < 1000; i++) x[i] = i * 37 % 11 - 5;
  add_up(&total, x, 1000);
  printf("%ld %ld\n", total.sum, total.count);
}
