// flags: -O2 -march=x86-64-v3
// The probe cannot know whether the second loop is entered, so it must not count up to its bound.
#include <stdio.h>

__attribute__((noinline)) void update(long n, long m, long depth, long period, double *y, const double *x, double **rows) {
  for (long i = 0; i < n; i++) {
    double s = 0;
    for (long k = 0; k < m; k++) s += rows[k][i];
    if (s < 0)
      for (long k = 0; k < depth; k++) s = s * 0.5 + x[k % period];
    y[i] = s;
  }
}

double y[128], x[128], *rows[128];
volatile long size = 128, unset = 1L << 40;

int main(void) {
  for (volatile int i = 0; i < 128; i++) rows[i] = x, x[i] = i;
  update(size, size, unset, size, y, x, rows);
  printf("%g\n", y[77]);
}
