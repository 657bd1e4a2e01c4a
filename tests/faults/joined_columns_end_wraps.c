// flags: -O2 -march=x86-64-v3
// A load that is never made has a huge offset. The extent that it shares with the others must not wrap around.
#include <stdio.h>

__attribute__((noinline)) void centre(long m, long n, unsigned long bytes, const int *restrict far, float **restrict row) {
  unsigned long offset = bytes / 2;
  for (long j = 0; j < m; j++) {
    float s = 0;
    for (long i = 0; i < n; i++) s += row[i][j];
    for (long i = 0; i < n; i++) {
      float *r = row[i];
      r[j] -= far[i] ? r[j + offset] : s / 64;
    }
  }
}

float a[1024], *row[64];
int far[64];
volatile long m = 500, n = 63;
volatile unsigned long unset = 1UL << 62;
int main(void) {
  for (volatile int i = 0; i < 500; i++) a[i] = i % 17, row[i % 64] = a + i % 64;
  centre(m, n, unset, far, row);
  printf("%g %g\n", a[77], a[400]);
}
