// A matrix product keeps a tile of its result in registers, in either order of loops.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=8;jam=4' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=16;jam=4' %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

void dot_innermost(int m, int n, int k, const double *a, const double *b, double *c) {
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled and jammed by 4: register tile
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int l = 0; l < k; l++) sum += a[i * k + l] * b[l * n + j];
      c[i * n + j] = sum;
    }
}

void row_innermost(int m, int n, int k, const float *a, const float *b, float *c) {
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled and jammed by 4: loops interchanged; register tile
  for (int i = 0; i < m; i++)
    for (int l = 0; l < k; l++)
      for (int j = 0; j < n; j++) c[i * n + j] += a[i * k + l] * b[l * n + j];
}

TRIAL {
  int m = between(0, 14), k = between(0, 14);
  dot_innermost(m, n, k, ARRAY(double, m * k), ARRAY(double, k * n), ARRAY(double, m * n));
  row_innermost(m, n, k, ARRAY(float, m * k), ARRAY(float, k * n), ARRAY(float, m * n));
}
