// A row that every outer iteration overwrites, and an inner loop that only some of them enter.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

void through_scratch(long m, long n, const float *x, float *scratch, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} private scratch row
  for (long i = 0; i < m; i++) {
    float level = 0;
    for (long j = 0; j < n; j++) scratch[j] = level = level * 0.5f + x[i * n + j];
    for (long j = n - 1; j >= 0; j--) y[i * n + j] = level = level * 0.5f + scratch[j];
  }
}

void skips_rows(long m, long n, const float *a, const float *wanted, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} remark: {{unrolled and jammed|outer loop vectorized}}
  for (long i = 0; i < m; i++) {
    if (wanted[i] == 0) continue;
    float sum = 0;
    for (long j = 0; j < n; j++) sum += a[i * n + j];
    y[i] = sum;
  }
}

TRIAL {
  int m = between(0, 70);
  through_scratch(m, n, ARRAY(float, m * n), ARRAY(float, n), ARRAY(float, m * n));
  float *wanted = ARRAY(float, m);
  // The rows after the last wanted one do not exist.
  int rows = m;
  while (rows && wanted[rows - 1] == 0) rows--;
  skips_rows(m, n, ARRAY(float, rows * n), wanted, ARRAY(float, rows));
}
