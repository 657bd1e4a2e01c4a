// flags: -O2 -march=x86-64-v3
// A check that needs no load ends the program. The load of `row[i]`, hoisted from below it, must not come first.
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void fill(long n, long m, unsigned long length, const float *x, float **row) {
  for (long i = 0; i < n; i++) {
    float s = 0;
    for (long j = 0; j < m; j++) {
      long at = j & 7;
      if (at >= length) exit(0);
      float *to = row[i];
      to[j] = s = s * 0.5f + x[at];
    }
  }
}

float x[8];
float **volatile no_rows;
volatile long n = 128, m = 64, none;

int main(void) {
  fill(n, m, none, x, no_rows);
  return 1;
}
