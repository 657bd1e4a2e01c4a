// Baseline code rounds every product, so the versions for CPUs with FMA must too.
// RUN: env LANEJAM=force %compare %s | FileCheck %s
// RUN: env LANEJAM=force %compare -O3 -ffp-contract=fast %s | FileCheck %s
// RUN: env LANEJAM=force %asm -ffp-contract=fast %s | not grep -E 'vfn?m(add|sub)'
#include "harness.h"

void product(int m, int n, int k, const double *a, const double *b, double *c) {
  // CHECK: :[[@LINE+1]]:{{.*}} chosen at run time
  for (int i = 0; i < m; i++)
    for (int l = 0; l < k; l++)
      for (int j = 0; j < n; j++) c[i * n + j] += a[i * k + l] * b[l * n + j];
}

void keep_scaled(int n, const float *x, const float *w, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} chosen at run time
  for (int i = 0; i < n; i++) {
    float v = x[i] * w[i] - 0.3f;
    if (v > 0) *y++ = v;
  }
}

TRIAL {
  int m = between(0, 14), k = between(0, 14);
  product(m, n, k, ARRAY(double, m * k), ARRAY(double, k * n), ARRAY(double, m * n));
  keep_scaled(n, ARRAY(float, n), ARRAY(float, n), ARRAY(float, n));
}
