// LLVM's own overlap check turns every call away if the rows descend, so a plan only has to beat scalar code.
// REQUIRES: avx2
// RUN: %compare %avx2 %s | FileCheck %s
#include "harness.h"

__attribute__((noinline)) void rotate_into_last(int n, int m, long pitch, const double *c, const double *s, double *a) {
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled and jammed {{.*}} inner loop vectorized
  for (long j = n - 1; j >= 0; j--) {
    double cosine = c[j], sine = s[j];
    for (long i = 0; i < m; i++) {
      double rotated = cosine * a[j * pitch + i] - sine * a[n * pitch + i];
      a[n * pitch + i] = sine * a[j * pitch + i] + cosine * a[n * pitch + i];
      a[j * pitch + i] = rotated;
    }
  }
}

TRIAL {
  int rows = n % 20, m = between(2, 60), pitch = m + between(-1, 3);
  rotate_into_last(rows, m, pitch, ARRAY(double, rows), ARRAY(double, rows), ARRAY(double, rows * pitch + m));
}
