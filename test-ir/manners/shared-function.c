// The copies that inlining makes of one loop share their vector code, and keep verdicts of their own.
// RUN: %ir %avx2 %s | FileCheck %s

static inline int prefix_sum(long n, const int *x, int *y) {
  int sum = 0;
  for (long i = 0; i < n; i++) y[i] = sum += x[i];
  return sum;
}

// CHECK-COUNT-2: @lanejam.slots{{.*}} = internal global
// CHECK-COUNT-2: call {{.*}} @twice.lanejam(
// CHECK: define {{.*}} @twice.lanejam(
// CHECK-NOT: define {{.*}} @twice.lanejam
int twice(long m, long n, int *a, int *b, int *c, int *d) { return prefix_sum(m, a, b) ^ prefix_sum(n, c, d); }
