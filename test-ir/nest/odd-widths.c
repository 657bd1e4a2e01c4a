// Three vectors in a tile make a mask of 24 lanes, and bytes in 512 bits one of 64.
// REQUIRES: avx2
// RUN: env LANEJAM='force;jam=3' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;jam=3' %compare %avx512 %s | FileCheck %s
#include "harness.h"

void transposed_product(long m, long n, long k, const float *restrict a, const float *restrict b, float *restrict c) {
  // CHECK: :[[@LINE+1]]:{{.*}} remark: unrolled and jammed by 3
  for (long j = 0; j < m; j++)
    for (long i = 0; i < n; i++)
      for (long l = 0; l < k; l++) c[i * m + j] += b[j * k + l] * a[l * n + i];
}

void add_below(int m, int n, const int8_t *keys, const int8_t *a, int8_t *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} remark: unrolled and jammed by 3
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      if (keys[i * n + j] <= 0) y[j] += a[j * m + i];
}

TRIAL {
  int m = between(1, 8), k = between(1, 5);
  transposed_product(m, n, k, ARRAY(float, k * n), ARRAY(float, m * k), ARRAY(float, n * m));
  add_below(m, n, ARRAY(int8_t, m * n), ARRAY(int8_t, n * m), ARRAY(int8_t, n));
}
