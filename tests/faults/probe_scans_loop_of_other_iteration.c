// flags: -O2 -march=x86-64-v3
// The probe may not scan a loop that this iteration does not enter: its count can be anything.
#include <stdio.h>

__attribute__((noinline)) void sums(long n, long m, long special, long k, const float *a, float **extra, float *y) {
  for (long i = 0; i < n; i++) {
    float s = 0;
    for (long j = 0; j < m; j++) s += a[j * n + i];
    if (i == special)
      for (long j = 0; j < k; j++) s += extra[j][i];
    y[i] = s;
  }
}

float a[256 * 256], y[256];
float **volatile none;
volatile long n = 256, m = 256, k = 1L << 40;
int main(void) {
  for (int i = 0; i < 256 * 256; i++) a[i] = i % 17;
  sums(n, m, -m, k, a, none, y);
  printf("%g\n", y[77]);
}
