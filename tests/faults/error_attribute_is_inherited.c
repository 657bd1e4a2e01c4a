// flags: -O2 -flto -fuse-ld=lld
// flags: -O2 -march=x86-64-v3 -flto -fuse-ld=lld
// The function that holds the vector code must not inherit `error` or `warning`, which forbid direct calls.
#include <stdio.h>

__attribute__((error("call it through the table"))) int fill(int *restrict y, const int *restrict x, int n) {
  int last = 0;
  for (int i = 0; i < n; i++) {
    if (x[i] > 0)
      last = x[i];
    y[i] = last;
  }
  return last;
}

int (*volatile table)(int *, const int *, int) = fill;
int x[1000], y[1000];

int main(void) {
  x[500] = 7;
  printf("%d\n", table(y, x, 1000));
}
