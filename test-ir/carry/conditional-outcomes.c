// The sets in which a scalar is defined and used decide whether it is propagated between lanes.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=16' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 %s | FileCheck %s
#include "harness.h"

float covered(int n, const float *restrict a, const float *restrict b, float *restrict y) {
  float t = -1;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `t`, private (no propagation needed)
  for (int i = 0; i < n; i++) {
    float v = a[i], w = b[i];
    if (v > 0) t = v * w + 1;
    y[i] = v > 0 && w > 0.25f ? t * t : w;
  }
  return t;
}

void used_after(int n, const int *x, int *y) {
  int held = 7;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`, propagated (inclusive)
  for (int i = 0; i < n; i++) {
    if (x[i]) held = x[i];
    y[i] = held;
  }
}

int used_before(int n, const int *x, int *y) {
  int held = 7;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`, propagated (exclusive)
  for (int i = 0; i < n; i++) {
    int v = x[i];
    y[i] = v - held;
    if (v) held = v;
  }
  return held;
}

float used_only_afterwards(int n, const float *x, const float *values) {
  float found = -1;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `found`, last value only (no propagation needed)
  for (int i = 0; i < n; i++)
    if (x[i] > 3) found = values[i];
  return found;
}

TRIAL {
  OBSERVE(covered(n, ARRAY(float, n), ARRAY(float, n), ARRAY(float, n)));
  used_after(n, ARRAY(int, n), ARRAY(int, n));
  OBSERVE(used_before(n, ARRAY(int, n), ARRAY(int, n)));
  OBSERVE(used_only_afterwards(n, ARRAY(float, n), ARRAY(float, n)));
}
