// Blocks of one matrix pass the overlap check if they share no column or no row, and fail it if they share a cell.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O3 %s | FileCheck %s
// RUN: env LANEJAM=force %ir %avx2 %s | FileCheck %s --check-prefix=STRIPES
#include "harness.h"

// STRIPES-LABEL: define {{.*}} @update(
// STRIPES: srem i64
__attribute__((noinline)) void update(long m, long n, long k, const double *a, long lda, const double *b, long ldb,
                                      double *c, long ldc) {
  // CHECK: :[[@LINE+1]]:{{.*}} {{unrolled and jammed|outer loop vectorized}}
  for (long i = 0; i < m; i++)
    for (long l = 0; l < k; l++)
      for (long j = 0; j < n; j++) c[i * ldc + j] -= a[i * lda + l] * b[l * ldb + j];
}

TRIAL {
  int rows = between(2, 9), columns = n % 40, terms = between(1, 5);
  int ld = terms + columns + between(0, 2);
  double *matrix = ARRAY(double, (terms + rows + 2) * ld + 2);
  // Moving a block by one element either way makes it touch its neighbour.
  double *left = matrix + 1 + terms * ld + between(-1, 1);
  double *corner = matrix + 1 + terms * ld + terms + between(-1, 1);
  update(rows, columns, terms, left, ld - (between(0, 7) == 0), matrix + 1 + terms, ld, corner, ld);
}
