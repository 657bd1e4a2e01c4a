// Inner loops whose bounds depend on the outer index, and code around the inner loop.
// REQUIRES: avx2
// RUN: env LANEJAM='force;jam=4' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;jam=4' %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

void upper_triangle(long n, const float *a, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled and jammed by 4
  for (long j = 0; j < n; j++)
    for (long i = 0; i <= j; i++) y[i] += a[j * n + i] * x[j];
}

void lower_triangle(long n, const float *a, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled and jammed by 4
  for (long i = 0; i < n; i++) {
    float sum = 0;
    for (long j = i; j < n; j++) sum += a[i * n + j] * x[j];
    y[i] = sum;
  }
}

void clears_each_row(long m, long n, const float *a, const float *b, float *c) {
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled and jammed by 4
  for (long i = 0; i < m; i++) {
    __builtin_memset(&c[i * n], 0, n * sizeof *c);
    for (long l = 0; l < m; l++)
      for (long j = 0; j < n; j++) c[i * n + j] += a[i * m + l] * b[l * n + j];
  }
}

TRIAL {
  int order = n % 150, m = between(0, 11);
  upper_triangle(order, ARRAY(float, order * order), ARRAY(float, order), ARRAY(float, order));
  lower_triangle(order, ARRAY(float, order * order), ARRAY(float, order), ARRAY(float, order));
  clears_each_row(m, n, ARRAY(float, m * m), ARRAY(float, m * n), ARRAY(float, m * n));
}
