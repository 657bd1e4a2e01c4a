// flags: -O2 -march=x86-64-v3
// The `break` ends the root long before its limit. The length of `y` at that limit wraps around, so loads seem to miss it.
#include <stdio.h>

__attribute__((noinline)) void solve(long limit, const int *restrict start, const int *restrict column, const float *x, float *y) {
  for (long i = 0; i < limit; i++) {
    if (start[i + 1] < 0) break;
    float s = 1;
    for (long e = start[i]; e < start[i + 1]; e++) s += x[column[e]] / 32;
    y[i] = s;
  }
}

int start[512], column[512 * 32];
float y[512];
volatile long limit = (1L << 62) + 100;
int main(void) {
  for (volatile int i = 0; i < 512 * 32; i++) start[i / 32] = i / 32 * 32, column[i] = i < 32 ? 0 : i / 32 - 1;
  start[500] = -1;
  solve(limit, start, column, y, y);
  printf("%g %g\n", y[77], y[400]);
}
