// flags: -O2 -march=x86-64-v3
// The overflow test is part of the latch, and the first large term can be counted. It ends the vector code, not the loop.
#include <stdio.h>

__attribute__((noinline)) void fill(long n, long cheap, const int *x, int *restrict y) {
  unsigned spent = 0;
  long i = 0;
  _Bool overflows;
  do {
    y[i] = x[i] + 1;
    overflows = __builtin_add_overflow(spent, i < cheap ? 1u : 1u << 20, &spent);
    i++;
  } while (!overflows & (i < n));
}

enum { N = 4000 };
int x[N], y[N];

int main(void) {
  volatile long n = N, cheap = 2047;
  fill(n, cheap, x, y);
  int filled = 0;
  for (int i = 0; i < N; i++) filled += y[i];
  printf("%d\n", filled);
}
