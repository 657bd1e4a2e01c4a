// flags: -O2
// A `preserve_all` function without AVX leaves the upper halves of its caller's registers alone.
#include <stdio.h>

typedef float Vector __attribute__((vector_size(32)));
float y[64], a[64 * 64], x[64];
volatile long size = 64;

__attribute__((preserve_all, noinline)) void add_rows(float *y, const float *a, const float *x, long n, long m) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) y[j] += a[i * m + j] * x[i];
}

__attribute__((target("avx"), noinline)) float caller(const float *from) {
  Vector kept;
  __builtin_memcpy(&kept, from, sizeof kept);
  add_rows(y, a, x, size, size);
  *(volatile Vector *)__builtin_assume_aligned(from, 32) = kept;
  return ((volatile const float *)from)[7];
}
_Alignas(32) float numbers[8] = {1, 2, 3, 4, 5, 6, 7, 8};
int main(void) { printf("%g\n", caller(numbers)); }
