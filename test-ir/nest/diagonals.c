// In rows of a constant length the diagonal moves by 41 elements. No guard may take that for the length of a row.
// REQUIRES: avx2
// RUN: env LANEJAM='force;jam=4' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;jam=4' %ir %avx2 %s | FileCheck %s --check-prefix=GUARD
#include "harness.h"

// GUARD-LABEL: define {{.*}} @solve_row.lanejam(
// GUARD-NOT: mul {{.*}}, -328
// GUARD: llvm.fma
void solve_row(long i, double (*a)[40]) {
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled and jammed by 4
  for (long j = 0; j < i; j++) {
    double sum = a[i][j];
    for (long k = 0; k < j; k++) sum -= a[i][k] * a[j][k];
    a[i][j] = sum / (a[j][j] * a[j][j] + 500);
  }
}

TRIAL { solve_row(n % 40, (void *)ARRAY(double, 40 * 40)); }
