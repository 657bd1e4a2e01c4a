// flags: -O2 -march=x86-64-v3
// With the loops swapped, the outer one must not count up to its bound where a computed inner count is zero.
#include <stddef.h>
#include <stdio.h>

__attribute__((noinline)) void multiply(long n, double share, size_t width, double *restrict c, const double a[restrict][128],
                                        const double *restrict b) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < (long)(share * i); k++)
      for (size_t j = 0; j < width; j++) c[i * width + j] += a[i][k] * b[k * width + j];
}

double a[128][128], b[128 * 128], c[128 * 128];
volatile long size = 128;
volatile double share;
volatile size_t unset = (size_t)1 << 36;

int main(void) {
  multiply(size, share, unset, c, a, b);
  printf("%a\n", c[77]);
}
