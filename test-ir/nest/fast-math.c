// Under -ffast-math there is no race, and LLVM vectorizes sums itself. Only a plan that loads less than that replaces it.
// REQUIRES: avx2
// RUN: %compare %avx2 -ffast-math -Rpass-missed=lanejam %s | FileCheck %s
#include "harness.h"

void filter(int n, int taps, const float *x, const float *h, float *restrict y) {
  // CHECK: :[[@LINE+1]]:{{.*}} outer loop vectorized
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int j = 0; j < taps; j++) sum += x[i + j] * h[j];
    y[i] = sum;
  }
}

void rows_times_vector(int n, int m, const float *a, const float *x, float *restrict y) {
  // CHECK: :[[@LINE+1]]:{{.*}} LLVM vectorizes its inner sum
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int j = 0; j < m; j++) sum += a[i * m + j] * x[j];
    y[i] = sum;
  }
}

// Sums of small whole numbers are exact in any order.
__attribute__((optnone, noinline)) static float *whole_numbers(int count) {
  float *numbers = ARRAY(float, count);
  for (int at = 0; at < count; at++) numbers[at] = between(1, 9);
  return numbers;
}

TRIAL {
  int m = between(1, 40);
  filter(n, m, whole_numbers(n + m), whole_numbers(m), ARRAY(float, n));
  rows_times_vector(n, m, whole_numbers(n * m), whole_numbers(m), ARRAY(float, n));
}
