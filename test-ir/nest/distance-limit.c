// A dependence of distance (2, -1) allows a jam by 2 and no more, whatever is asked for.
// REQUIRES: avx2
// RUN: env LANEJAM='force;jam=2' %compare %avx2 %s | FileCheck %s --check-prefixes=CHECK,TWO
// RUN: env LANEJAM='force;jam=3' %compare %avx2 %s | FileCheck %s --check-prefixes=CHECK,THREE
#include "harness.h"

void two_rows_back(long m, long n, float *a, const float *w) {
  // TWO: :[[@LINE+2]]:{{.*}} unrolled and jammed by 2: inner loop vectorized
  // THREE: :[[@LINE+1]]:{{.*}} left as it is: jamming by 3 reverses a dependence on `a`; the limit is 2
  for (long i = 2; i < m; i++)
    for (long j = 0; j < n - 1; j++) a[i * n + j] = a[(i - 2) * n + j + 1] * w[j] + 1;
}

void one_row_back(long m, long n, float *a, const float *w) {
  // CHECK: :[[@LINE+1]]:{{.*}} left as it is: jamming by {{.}} reverses a dependence on `a`; the limit is 1
  for (long i = 1; i < m; i++)
    for (long j = 0; j < n - 1; j++) a[i * n + j] = a[(i - 1) * n + j + 1] * w[j] + 1;
}

TRIAL {
  int m = between(0, 12);
  two_rows_back(m, n, ARRAY(float, m * n), ARRAY(float, n));
  one_row_back(m, n, ARRAY(float, m * n), ARRAY(float, n));
}
