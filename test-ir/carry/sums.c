// Integer sums whose running value is used.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=16' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 %s | FileCheck %s
#include "harness.h"

void prefix(int n, const uint16_t *x, uint16_t *y) {
  uint16_t sum = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} prefix sum `sum`
  for (int i = 0; i < n; i++) y[i] = sum += x[i];
}

void conditional(int n, const int *x, long *y) {
  long sum = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} prefix sum `sum`
  for (int i = 0; i < n; i++) {
    y[i] = sum;
    if (x[i] > 10) sum += x[i];
  }
}

void segmented(int n, const uint8_t *continues, const int *x, int *y) {
  int sum = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} segmented sum `sum`
  for (int i = 0; i < n; i++) y[i] = sum = (continues[i] ? sum : 0) + x[i];
}

void fill_with_limit(int n, int limit, const int *x, int *y) {
  int held = 0, age = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} segmented sum `age`
  for (int i = 0; i < n; i++) {
    if (x[i]) held = x[i], age = 0;
    else age++;
    y[i] = age <= limit ? held : -1;
  }
}

void clamped(int n, const int *x, int *y) {
  int level = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} clamped sum `level`
  for (int i = 0; i < n; i++) {
    level += x[i];
    if (level < 0) level = 0;
    if (level > 300) level = 300;
    y[i] = level;
  }
}

void running_xor(int n, const uint8_t *x, uint8_t *y) {
  uint8_t parity = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} bitwise scan `parity`
  for (int i = 0; i < n; i++) y[i] = parity ^= x[i];
}

TRIAL {
  prefix(n, ARRAY(uint16_t, n), ARRAY(uint16_t, n));
  conditional(n, ARRAY(int, n), ARRAY(long, n));
  segmented(n, ARRAY(uint8_t, n), ARRAY(int, n), ARRAY(int, n));
  fill_with_limit(n, 3, ARRAY(int, n), ARRAY(int, n));
  clamped(n, ARRAY(int, n), ARRAY(int, n));
  running_xor(n, ARRAY(uint8_t, n), ARRAY(uint8_t, n));
}
