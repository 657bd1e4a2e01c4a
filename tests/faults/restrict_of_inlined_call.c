// flags: -O2
// flags: -O3 -march=x86-64-v3
// `to` and `from` are distinct within one call, but one iteration's `to` is a later iteration's `from`.
#include <stdio.h>

static inline void step(int *restrict to, const int *restrict from, int x) { *to = *from + x; }

__attribute__((noinline)) int run(int *y, const int *old, const int *restrict x, int *restrict picked, int n) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    step(&y[i], &old[i], x[i]);
    if (x[i] > 2) picked[k++] = i;
  }
  return k;
}

int x[1000], y[1002], picked[1000];
int main(int argc, char **argv) {
  for (int i = 0; i < 1000; i++) x[i] = i * i % 7;
  int k = run(y + 1 + argc, y, x, picked, 1000);
  printf("%d %d\n", k, y[1001]);
}
