// flags: -O2 -march=x86-64-v3
// The `break` ends the root long before its limit. The end of a row at that limit wraps around, so rows seem apart.
#include <limits.h>
#include <stdio.h>

__attribute__((noinline)) void centre(long limit, long n, const int *restrict goes_on, float **restrict row) {
  for (long j = 0; j < limit; j++) {
    if (!goes_on[j]) break;
    float s = 0;
    for (long i = 0; i < n; i++) s += row[i][j];
    for (long i = 0; i < n; i++) row[i][j] -= s / 64;
  }
}

float a[1024], *row[64];
int goes_on[512];
volatile long limit = LONG_MAX, n = 63;
int main(void) {
  for (volatile int i = 0; i < 500; i++) a[i] = i % 17, goes_on[i] = 1, row[i % 64] = a + i % 64;
  centre(limit, n, goes_on, row);
  printf("%g %g\n", a[77], a[400]);
}
