// Conditional scalars of every type, alone and mixed in one loop.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=32' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=64' %compare %avx512 %s | FileCheck %s
#include "harness.h"

#define FILL(type)                                                                                                     \
  void fill_##type(int n, const type *x, type *y) {                                                                    \
    type held = 9;                                                                                                     \
    for (int i = 0; i < n; i++) y[i] = held = x[i] ? x[i] : held;                                                      \
  }

// CHECK-COUNT-6: conditional scalar `held`, propagated (inclusive)
FILL(int8_t)
FILL(int16_t)
FILL(int32_t)
FILL(int64_t)
FILL(float)
FILL(double)

const int *pointer(int n, const int *x, long *offsets) {
  const int *latest = x;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `latest`, propagated
  for (int i = 0; i < n; i++) {
    if (x[i] > 0) latest = &x[i];
    offsets[i] = (const char *)latest - (const char *)x;
  }
  return latest;
}

void mixed(int n, const int8_t *restrict a, const double *restrict b, int16_t *restrict y, double *restrict z) {
  int8_t narrow = 1;
  double wide = 2;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar{{.*}}; conditional scalar
  for (int i = 0; i < n; i++) {
    if (b[i] > 0) narrow = a[i];
    if (a[i] < 0) wide = b[i];
    y[i] = narrow, z[i] = wide;
  }
}

#define TRY(type) fill_##type(n, ARRAY(type, n), ARRAY(type, n))

TRIAL {
  TRY(int8_t), TRY(int16_t), TRY(int32_t), TRY(int64_t), TRY(float), TRY(double);
  int *x = ARRAY(int, n);
  OBSERVE(pointer(n, x, ARRAY(long, n)) - x);
  mixed(n, ARRAY(int8_t, n), ARRAY(double, n), ARRAY(int16_t, n), ARRAY(double, n));
}
