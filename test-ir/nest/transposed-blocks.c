// Lanes that lie in different rows are loaded and stored 16 bytes at a time and transposed.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=8;jam=1' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=16;jam=1' %compare %avx512 %s | FileCheck %s
// RUN: env LANEJAM='force;width=8;jam=1' %ir %avx2 %s | FileCheck %s --check-prefix=IR
#include "harness.h"

// IR-LABEL: define {{.*}} @row_sums.lanejam(
// IR-COUNT-8: load <2 x double>
// IR: shufflevector
// IR: fadd <4 x double>
void row_sums(long m, long n, const double *a, double *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} outer loop vectorized
  for (long i = 0; i < m; i++) {
    double sum = 0;
    for (long j = 0; j < n; j++) sum += a[i * n + j];
    y[i] = sum;
  }
}

// IR-LABEL: define {{.*}} @smooth_rows.lanejam(
// IR-COUNT-8: load <4 x float>
// IR: @llvm.{{fma|fmuladd}}.v8f32
// IR-COUNT-8: store <4 x float>
void smooth_rows(long m, long n, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} outer loop vectorized
  for (long i = 0; i < m; i++) {
    float level = 0;
    for (long j = 0; j < n; j++) y[i * n + j] = level = level * 0.75f + x[i * n + j];
  }
}

TRIAL {
  int columns = between(0, 23);
  row_sums(n, columns, ARRAY(double, n * columns), ARRAY(double, n));
  float *x = ARRAY(float, n * columns);
  smooth_rows(n, columns, x, ARRAY(float, n * columns));
  smooth_rows(n, columns, x, x);
}
