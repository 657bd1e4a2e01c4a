// Loops run either way, over arrays that may be the same or overlap at any distance.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=16' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 %s | FileCheck %s
#include "harness.h"

void forward(int n, const int *x, int *y) {
  int held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar{{.*}} 1 overlap check
  for (int i = 0; i < n; i++) y[i] = (held = x[i] > 0 ? x[i] : held) - 9;
}

void backward(int n, const int16_t *x, int16_t *y) {
  int16_t held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar{{.*}} 1 overlap check
  for (int i = n - 1; i >= 0; i--) y[i] = (held = x[i] > 0 ? x[i] : held) - 9;
}

void one_array(int n, double *x) {
  double held = 0;
  // CHECK: :[[@LINE+2]]:{{.*}} conditional scalar
  // CHECK-NOT: overlap check
  for (int i = n; i-- > 0;) {
    if (x[i] != 0) held = x[i];
    else x[i] = held;
  }
}

TRIAL {
  for (int distance = -34; distance <= 34; distance++) {
    int *words = ARRAY(int, n + 68) + 34;
    int16_t *halves = ARRAY(int16_t, n + 68) + 34;
    forward(n, words, words + distance);
    backward(n, halves, halves + distance);
  }
  one_array(n, ARRAY(double, n));
}
