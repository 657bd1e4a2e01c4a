// flags: -O2 -march=x86-64-v3
// flags: -O2 -march=x86-64-v4
// The operands of a call that few lanes make wait on the stack, where a vector of truth values has a bit for each lane.
#include <stdbool.h>
#include <stdio.h>

__attribute__((const, weak)) bool differ(bool a, bool b) { return a != b; }

__attribute__((noinline)) void tally(long n, const int *restrict x, int *restrict y) {
  int sum = 0;
  for (long i = 0; i < n; i++) {
    if (x[i] > 3) sum += differ(x[i] & 1, x[i] & 2) ? x[i] : 1;
    y[i] = sum;
  }
}

enum { N = 1000 };
int x[N], y[N];

int main(void) {
  volatile long n = N;
  for (int i = 0; i < N; i++) x[i] = i * 7 % 13;
  tally(n, x, y);
  printf("%d %d\n", y[N / 2], y[N - 1]);
}
