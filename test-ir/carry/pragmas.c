// Vectorization pragmas are obeyed, and LLVM does not go on to warn that they were not.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s --implicit-check-not=warning
#include "harness.h"

void disabled(int n, const int *x, int *y) {
  int held = 0;
  // CHECK: :[[@LINE+2]]:{{.*}} left as it is: a pragma forbids
#pragma clang loop vectorize(disable)
  for (int i = 0; i < n; i++) y[i] = held = x[i] ? x[i] : held;
}

void enabled(int n, const int *x, int *y) {
  int held = 0;
  // CHECK: :[[@LINE+2]]:{{.*}} remark: vectorized
#pragma clang loop vectorize(enable)
  for (int i = 0; i < n; i++) y[i] = held = x[i] ? x[i] : held;
}

void with_width(int n, const int *x, int *y) {
  int held = 0;
  // CHECK: :[[@LINE+2]]:{{.*}} vectorized with width 4:
#pragma clang loop vectorize_width(4)
  for (int i = 0; i < n; i++) y[i] = held = x[i] ? x[i] : held;
}

TRIAL {
  disabled(n, ARRAY(int, n), ARRAY(int, n));
  enabled(n, ARRAY(int, n), ARRAY(int, n));
  with_width(n, ARRAY(int, n), ARRAY(int, n));
}
