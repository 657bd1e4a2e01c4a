// Nothing after an exit takes effect, and reading ahead of it stays within the page.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=16' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 %s | FileCheck %s
#include "harness.h"

int until_sentinel(const int *x, int *y) {
  int held = 0, i = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} early exit
  for (; x[i] != 1000; i++) y[i] = held = x[i] ? x[i] : held;
  return i;
}

int two_exits(int n, int budget, const int *x, int *y) {
  int sum = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} early exit
  for (int i = 0; i < n; i++) {
    if (x[i] == -100) return -i;
    y[i] = sum += x[i];
    if (sum > budget) return i;
  }
  return sum;
}

TRIAL {
  int *x = ARRAY(int, n + 1);
  x[n] = 1000;
  OBSERVE(until_sentinel(x, ARRAY(int, n)));
  x[n] = -100;
  OBSERVE(two_exits(n + 500, between(0, 40 * n), x, ARRAY(int, n)));
}
