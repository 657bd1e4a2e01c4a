// Every remainder of the outer loop, with arrays that are apart and with arrays that overlap.
// REQUIRES: avx2
// RUN: env LANEJAM='force;jam=3' %compare %avx2 %s | FileCheck %s -DFACTOR=3
// RUN: env LANEJAM='force;jam=4' %compare %avx512 -O3 %s | FileCheck %s -DFACTOR=4
#include "harness.h"

void columns(int m, int n, const unsigned *a, const unsigned *x, unsigned *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled and jammed by [[FACTOR]]: {{.*}}inner loop vectorized
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) y[i] = y[i] * 3 + a[j * n + i] * x[j];
}

TRIAL {
  for (int m = 0; m <= 9; m++) {
    unsigned *a = ARRAY(unsigned, m * n), *y = ARRAY(unsigned, n + m);
    columns(m, n, a, ARRAY(unsigned, m), y);
    columns(m, n, a, y + n / 2, y);
    if (m > 2) columns(m, n, a, y, a + n + 1);
  }
}
