// flags: -O2 -march=x86-64-v3
// A row pointer that has left its loop must not be loaded before the loop's first bounds check, which needs no load.
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline, noreturn, cold)) void fail(void) { puts("out of range"); exit(0); }

__attribute__((noinline)) void sums(long n, long m, unsigned long len, const float *w, float **row, float *y) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < m; k++) {
      unsigned long at = (k + 3) & 15;
      if (at >= len) fail();
      y[k] += row[i][k] * w[at];
    }
}

float w[16], y[256];
float **volatile none;
volatile long n = 256, m = 256, len = 2;
int main(void) { sums(n, m, len, w, none, y); }
