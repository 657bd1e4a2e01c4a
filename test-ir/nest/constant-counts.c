// LLVM unrolls the three short outer loops into sibling loops before the pass runs; they are jammed all the same.
// REQUIRES: avx2
// RUN: env LANEJAM='force;jam=4' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;jam=4' %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

#define COLUMNS(count)                                                                                                 \
  void columns_##count(long n, const float *restrict a, const float *restrict x, float *restrict y) {                  \
    for (long j = 0; j < count; j++)                                                                                   \
      for (long i = 0; i < n; i++) y[i] += a[j * n + i] * x[j];                                                        \
  }

// CHECK: :[[@LINE+1]]:{{.*}} unrolled and jammed by 3: {{.*}}inner loop vectorized
COLUMNS(3)
// CHECK: :[[@LINE+1]]:{{.*}} unrolled and jammed by 4: {{.*}}inner loop vectorized
COLUMNS(4)
// CHECK: :[[@LINE+1]]:{{.*}} unrolled and jammed by {{4|5}}: {{.*}}inner loop vectorized
COLUMNS(5)
// CHECK: :[[@LINE+1]]:{{.*}} unrolled and jammed by 4: {{.*}}inner loop vectorized
COLUMNS(101)

#define TRY(count) columns_##count(n, ARRAY(float, count * n), ARRAY(float, count), ARRAY(float, n))

TRIAL { TRY(3), TRY(4), TRY(5), TRY(101); }
