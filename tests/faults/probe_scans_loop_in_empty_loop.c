// flags: -O2 -march=x86-64-v3
// The probe may not scan a loop inside one that is empty in every iteration: its count can be anything.
#include <stdio.h>

__attribute__((noinline)) void sums(long n, long m, long depth, const int *count, const float *a, float **extra, float *y) {
  for (long i = 0; i < n; i++) {
    float s = 0;
    for (long j = 0; j < m; j++) s += a[j * n + i];
    for (long r = 0; r < count[i]; r++)
      for (long k = 0; k < depth; k++) s += extra[k][i];
    y[i] = s;
  }
}

float a[256 * 256], y[256];
int count[256];
float **volatile none;
volatile long n = 256, m = 256, depth = 1L << 40;
int main(void) {
  for (int i = 0; i < 256 * 256; i++) a[i] = i % 17;
  sums(n, m, depth, count, a, none, y);
  printf("%g\n", y[77]);
}
