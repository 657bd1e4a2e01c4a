// 64 nested conditions are within the limits.
// REQUIRES: avx2
// RUN: %generate conditions 64 > %t.c
// RUN: env LANEJAM='force;width=8' prlimit --as=2147483648 %compare %avx2 %t.c %s | FileCheck %s
// CHECK: remark: vectorized {{.*}} conditional scalar
#include "harness.h"

void large(long n, const int *x, int *y);

TRIAL {
  int *x = ARRAY(int, n + 64);
  // Mostly large numbers, so that the inner conditions are reached.
  for (int i = 0; i < n + 64; i++) x[i] += between(0, 40) ? 200 : 0;
  large(n, x, ARRAY(int, n));
}
