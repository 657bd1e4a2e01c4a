// A nest is specialized to a step of one element, unless a branch above it has ruled that out.
// REQUIRES: avx2
// RUN: env LANEJAM='force;jam=4' %compare %avx2 %s | FileCheck %s
#include "harness.h"

void any_step(long m, long n, long step, const float *a, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled and jammed by 4{{.*}} unit stride assumed
  for (long i = 0; i < m; i++)
    for (long j = 0; j < n; j++) y[j * step] += a[i * n + j];
}

void other_steps(long m, long n, long step, const float *a, float *y) {
  if (step == 1) {
    observe(y, 0);
    return;
  }
  // CHECK: :[[@LINE+2]]:{{.*}} unrolled and jammed by 4
  // CHECK-NOT: unit stride assumed
  for (long i = 0; i < m; i++)
    for (long j = 0; j < n; j++) y[j * step] += a[i * n + j];
}

TRIAL {
  int m = between(0, 9), step = between(1, 3);
  any_step(m, n, step, ARRAY(float, m * n), ARRAY(float, n * step));
  other_steps(m, n, step, ARRAY(float, m * n), ARRAY(float, n * step));
}
