// flags: -O2 -march=x86-64-v3 -Werror
// flags: -O2 -Werror
// Stock LLVM meets this request. It must not warn that it cannot meet it in the plugin's copy of the loop.
#include <stdio.h>

__attribute__((noinline)) long find(const int *p, int key) {
#pragma unroll
  for (long i = 0; i < 10000; i++)
    if (p[i] * 3 == key)
      return i;
  return -1;
}

int numbers[10000];

int main(void) {
  numbers[900] = 5;
  printf("%ld\n", find(numbers, 15));
}
