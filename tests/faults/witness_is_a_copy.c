// flags: -O2 -march=x86-64-v3
// flags: -O2
// A witness of a cell is the copy of a struct, which is neither a load nor a store.
#include <stdio.h>

typedef struct { long low, high; } Pair;

__attribute__((noinline)) void track(Pair *restrict y, const long *restrict x, Pair *restrict cell, long n) {
  for (long i = 0; i < n; i++) {
    if (x[i] > 0) y[i] = *cell;
    if (x[i] & 1) cell->low = x[i];
  }
}

long x[1000];
Pair y[1000], cell;

int main(void) {
  for (int i = 0; i < 1000; i++) x[i] = i * 37 % 11 - 5;
  track(y, x, &cell, 1000);
  printf("%ld %ld\n", y[998].low, cell.low);
}
