// flags: -O2 -march=x86-64-v3
// The probe may not scan, in every iteration, a long loop that the source never enters.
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

float a[4096 * 256], y[4096];
int count[4096];
float **volatile none;
volatile long n = 4096, m = 256, depth = 1 << 24;
int main(void) {
  for (int i = 0; i < 4096 * 256; i++) a[i] = i % 17;
  sums(n, m, depth, count, a, none, y);
  printf("%g\n", y[77]);
}
