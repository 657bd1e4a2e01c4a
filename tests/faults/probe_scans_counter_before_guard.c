// flags: -O2 -march=x86-64-v3
// A scan that needs no load must not count up to the bound of a loop that the data skip.
#include <stdio.h>

__attribute__((noinline)) void update(long n, long m, long depth, long period, const int *wanted, double *y, const double *x, double **rows) {
  for (long i = 0; i < n; i++) {
    double s = 0;
    for (long k = 0; k < m; k++) s += rows[i][k];
    if (wanted[i])
      for (long k = 0; k < depth; k++) s = s * 0.5 + x[k % period];
    y[i] = s;
  }
}

double y[128], x[128], *rows[128];
int wanted[128];
volatile long size = 128, unset = 1L << 40;

int main(void) {
  for (volatile int i = 0; i < 128; i++) rows[i] = x, x[i] = i;
  update(size, size, unset, size, wanted, y, x, rows);
  printf("%g\n", y[77]);
}
