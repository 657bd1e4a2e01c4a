// Rounding to the nearest integer, with ties, NaNs and numbers beyond 32 bits.
// REQUIRES: avx2
// RUN: %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 %s | FileCheck %s
#include "harness.h"
#include <math.h>

void to_samples(int n, const float *x, short *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} rounding to an integer
  for (int i = 0; i < n; i++) y[i] = lrintf(x[i] * 0.5f);
}

void away_from_zero(int n, const double *x, long *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} rounding to an integer
  for (int i = 0; i < n; i++) y[i] = lround(x[i] * 0.5);
}

// The sum may be empty, and LLVM then knows the root of it.
void distances(int n, int m, const float *restrict x, float *restrict y) {
  // CHECK: :[[@LINE+1]]:{{.*}} outer loop vectorized
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int j = 0; j < m; j++) sum += x[j * n + i] * x[j * n + i];
    y[i] = sqrtf(sum);
  }
}

TRIAL {
  float *narrow = ARRAY(float, n);
  double *wide = ARRAY(double, n);
  if (n > 0 && between(0, 1)) {
    narrow[between(0, n - 1)] = between(0, 1) ? 0x1p32f : NAN;
    wide[between(0, n - 1)] = between(0, 1) ? 0x1p32 - 1 : -0x1p50;
  }
  to_samples(n, narrow, ARRAY(short, n));
  away_from_zero(n, wide, ARRAY(long, n));
  int m = between(0, 9);
  distances(n, m, ARRAY(float, n * m), ARRAY(float, n));
}
