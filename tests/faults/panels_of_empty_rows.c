// flags: -O2 -march=x86-64-v3
// The loop over panels must not count up to the bound of an inner loop whose rows are all empty.
#include <stddef.h>
#include <stdio.h>

// Updates what lies `band` or more to the right of the diagonal.
__attribute__((noinline)) void multiply(long n, long band, size_t depth, double alpha, double c[restrict][128],
                                        const double a[restrict][128], const double b[restrict][128]) {
  for (long i = 0; i < n; i++)
    for (long j = i + band; j < n; j++)
      for (size_t k = 0; k < depth; k++) c[i][j] += alpha * a[i][k] * b[k][j];
}

double a[128][128], b[128][128], c[128][128];
volatile long size = 128;
volatile size_t unset = (size_t)1 << 40;

int main(void) {
  multiply(size, size, unset, 0.3, c, a, b);
  printf("%a\n", c[77][77]);
}
