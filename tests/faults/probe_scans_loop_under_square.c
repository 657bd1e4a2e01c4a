// flags: -O2 -march=x86-64-v3
// The probe may not scan a loop that a floating-point test keeps every iteration out of: its count can be anything.
#include <stdio.h>

__attribute__((noinline)) void sums(long n, long m, long k, const float *w, const float *a, float **extra, float *y) {
  for (long i = 0; i < n; i++) {
    float s = 0;
    for (long j = 0; j < m; j++) s += a[j * n + i];
    if (i == 0 && w[i] * w[i] > 1)
      for (long j = 0; j < k; j++) s += extra[j][i];
    y[i] = s;
  }
}

float a[256 * 256], w[256], y[256];
float **volatile none;
volatile long n = 256, m = 256, k = 1L << 40;
int main(void) {
  for (int i = 0; i < 256 * 256; i++) a[i] = i % 17;
  sums(n, m, k, w, a, none, y);
  printf("%g\n", y[77]);
}
