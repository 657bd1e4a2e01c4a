// The previous element may be carried, loaded, or read back from the output.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=16' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 %s | FileCheck %s
#include "harness.h"

int carried(int n, const int *x, int *starts) {
  int previous = 0, runs = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} previous element `previous`
  for (int i = 0; i < n; i++) {
    int v = x[i];
    if (v != previous) starts[runs++] = i;
    previous = v;
  }
  return runs;
}

int loaded(int n, const int *x, int *out) {
  int kept = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} compress `out`
  for (int i = 1; i < n; i++)
    if (x[i] != x[i - 1]) out[kept++] = x[i];
  return kept;
}

void read_back(int n, const int *x, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar
  for (int i = n - 2; i >= 0; i--) y[i] = x[i] ? x[i] : y[i + 1];
}

TRIAL {
  OBSERVE(carried(n, ARRAY(int, n), ARRAY(int, n)));
  OBSERVE(loaded(n, ARRAY(int, n), ARRAY(int, n)));
  read_back(n, ARRAY(int, n), ARRAY(int, n));
}
