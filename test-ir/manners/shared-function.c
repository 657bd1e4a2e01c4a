// The copies that inlining makes of one loop share their vector code, and keep verdicts of their own.
// RUN: %ir %avx2 %s | FileCheck %s

static inline void add_rows(long m, long n, const int *a, const int *x, int *y) {
  for (long j = 0; j < m; j++)
    for (long i = 0; i < n; i++) y[i] += a[j * n + i] * x[j];
}

// CHECK-COUNT-2: @lanejam.slots{{.*}} = internal global
// CHECK-COUNT-2: call {{.*}} @twice.lanejam(
// CHECK: define {{.*}} @twice.lanejam(
// CHECK-NOT: define {{.*}} @twice.lanejam
void twice(long m, long n, long k, const int *a, const int *b, int *x, int *y, int *z) {
  add_rows(m, n, a, x, y);
  add_rows(n, k, b, y, z);
}
