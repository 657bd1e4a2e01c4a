// flags: -O2 -march=x86-64-v3
// A load that is never made has a huge offset. The row that it shares with the others must not wrap around.
#include <stdio.h>

__attribute__((noinline)) void filter(long n, long m, unsigned long bytes, const int *restrict far, float **restrict row, const float *restrict z, float *restrict y) {
  unsigned long pitch = bytes / 2;
  for (long i = 0; i < n; i++) {
    float *r = row[i], s = 0;
    for (long j = 0; j < m; j++) {
      s = s * 0.5f + r[j];
      if (far[j]) s += r[j + pitch];
      r[j] = s * 0.25f;
    }
    y[i] = far[i] ? z[i * pitch] : s;
  }
}

float a[8192], *row[64], y[64], z[1];
int far[256];
volatile long n = 64, m = 256;
volatile unsigned long unset = 1UL << 62;

int main(void) {
  for (volatile int i = 0; i < 8192; i++) a[i] = i % 17, row[i % 64] = a + i % 64 * 37;
  filter(n, m, unset, far, row, z, y);
  printf("%g %g\n", a[500], y[40]);
}
