// flags: -O2
// flags: -O2 -march=x86-64-v3
// `__builtin_return_address` touches no memory, but gives another answer in an outlined function.
#include <stdio.h>

void *from[1000];

__attribute__((noinline)) int trace(const int *restrict x, int n) {
  int k = 0;
  for (int i = 0; i < n; i++)
    if (x[i] > 0) from[k++] = __builtin_return_address(0);
  return k;
}

int x[1000];
int main(int argc, char **argv) {
  for (int i = 0; i < 1000; i++) x[i] = i * i % 7 - 2;
  int k = trace(x, 998 + argc), changes = 0;
  for (int i = 1; i < k; i++) changes += from[i] != from[i - 1];
  printf("%d %d\n", k, changes);
}
