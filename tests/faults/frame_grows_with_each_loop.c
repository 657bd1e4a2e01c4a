// flags: -O2
// flags: -O2 -march=x86-64-v3
// The structs that pass values to outlined loops must share their stack, or a frame grows with each loop that it has.
#include <stdio.h>

int x[4096], y[4096];
volatile int length = 1000;

static inline __attribute__((always_inline)) int fill(int least) {
  int n = length;
  int last = 0;
  for (int i = 0; i < n; i++) {
    if (x[i] > least)
      last = x[i];
    y[i] = last;
  }
  return last;
}

static inline __attribute__((always_inline)) int fill_four(int least) {
  return fill(least) + fill(least + 1) + fill(least + 2) + fill(least + 3);
}

__attribute__((noinline)) unsigned walk(int depth) {
  if (depth == 0)
    return 0;
  unsigned sum = walk(depth - 1) * 3;
  sum += fill_four(0);
  sum += fill_four(4);
  sum += fill_four(8);
  sum += fill_four(12);
  sum += fill_four(16);
  sum += fill_four(20);
  return sum;
}

int main(void) {
  for (int i = 0; i < 4096; i++)
    x[i] = i * 37 % 29;
  printf("%u\n", walk(20000));
}
