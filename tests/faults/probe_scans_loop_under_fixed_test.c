// flags: -O2 -march=x86-64-v3
// The probe must not count up to the bound of an inner loop that is never reached.
#include <stddef.h>
#include <stdio.h>

__attribute__((noinline)) void update(long n, size_t depth, int has_terms, double *y, const double *x, double **rows) {
  for (long i = 0; i < n; i++) {
    double s = y[i] * 0.5;
    if (has_terms)
      for (size_t k = 0; k < depth; k++) s += x[k] * rows[k][i];
    y[i] = s;
  }
}

double y[128], x[128], *rows[128];
volatile int no = 0, size = 128;
volatile size_t unset = (size_t)1 << 40;

int main(void) {
  y[77] = 3;
  update(size, unset, no, y, x, rows);
  printf("%g\n", y[77]);
}
