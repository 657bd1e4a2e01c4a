// flags: -O2 -march=x86-64-v3
// Each call leaves in its first iteration, so the probe may not scan the loop below the exit, even up to its limit.
#include <stdio.h>

__attribute__((noinline)) void sums(long n, long m, long depth, long period, const int *stop, const float *a, const float *x, float *y) {
  for (long i = 0; i < n; i++) {
    float s = 0;
    for (long j = 0; j < m; j++) s += a[j * n + i];
    y[i] = s;
    if (stop[i]) break;
    for (long k = 0; k < depth; k++) s += x[k % period] * a[i];
    y[i] = s;
  }
}

float a[256 * 256], x[8], y[256];
int stop[256] = {1};
volatile long n = 256, m = 256, depth = 1L << 24, period = 8;
int main(void) {
  for (int i = 0; i < 256 * 256; i++) a[i] = i % 17;
  for (int call = 0; call < 100000; call++) sums(n, m, depth, period, stop, a, x, y);
  printf("%g\n", y[0]);
}
