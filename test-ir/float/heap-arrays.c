// An allocation of a constant size holds no constants, so its products round in one way only.
// REQUIRES: avx2
// RUN: %compare %avx2 %s | FileCheck %s
#include <stdlib.h>
#include <string.h>

#include "harness.h"

enum { N = 200 };

void weigh_columns(const double *cells, const double *weights, double *restrict sums) {
  double *a = malloc(N * N * sizeof *a);
  double *x = malloc(N * sizeof *x);
  memcpy(a, cells, N * N * sizeof *a);
  memcpy(x, weights, N * sizeof *x);
  observe(a, sizeof *a);
  observe(x, sizeof *x);
  // CHECK: :[[@LINE+1]]:{{.*}} remark: {{outer loop vectorized|unrolled and jammed}}
  for (int i = 0; i < N; i++) {
    double sum = 0;
    for (int j = 0; j < N; j++) sum += a[j * N + i] * x[j];
    sums[i] = sum;
  }
  free(a);
  free(x);
}

TRIAL {
  if (n < 4) weigh_columns(ARRAY(double, N * N), ARRAY(double, N), ARRAY(double, N));
}
