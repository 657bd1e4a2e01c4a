// flags: -O2 -march=x86-64-v3
// The probe must not count up to the bound of an inner loop that a comparison of floats skips.
#include <stdio.h>

__attribute__((noinline)) void update(long n, long m, long depth, double scale, const double *weight, double *y, double **rows) {
  for (long i = 0; i < n; i++) {
    double s = y[i];
    for (long j = 0; j < m; j++) {
      s *= 0.5;
      if (weight[j] * scale > 1)
        for (long k = 0; k < depth; k++) s += weight[j] * rows[k][i];
    }
    y[i] = s;
  }
}

double y[128], weight[8], *rows[128];
volatile long terms = 8, size = 128, unset = 1L << 40;

int main(void) {
  y[77] = 3;
  update(size, terms, unset, terms, weight, y, rows);
  printf("%g\n", y[77]);
}
