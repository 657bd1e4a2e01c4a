// Minima and maxima keep the source's treatment of ties, NaNs and signed zeros.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=16' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 %s | FileCheck %s
#include "harness.h"

void running_max(int n, float best, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} running extreme
  for (int i = 0; i < n; i++) y[i] = best = x[i] > best ? x[i] : best;
}

void running_min(int n, const int8_t *x, int8_t *y) {
  int8_t best = 100;
  // CHECK: :[[@LINE+1]]:{{.*}} running extreme
  for (int i = 0; i < n; i++) y[i] = best = x[i] < best ? x[i] : best;
}

int first_argmax(int n, float best, const float *x) {
  int at = -1;
  // CHECK: :[[@LINE+1]]:{{.*}} extreme with its position
  for (int i = 0; i < n; i++)
    if (x[i] > best) best = x[i], at = i;
  return at;
}

int last_argmin(int n, const int *x) {
  int at = -1, best = 50;
  // CHECK: :[[@LINE+1]]:{{.*}} extreme with its position
  for (int i = 0; i < n; i++)
    if (x[i] <= best) best = x[i], at = i;
  return at;
}

void both_ends(int n, const float *x, float *ends) {
  float low = ends[0], high = ends[0];
  // CHECK: :[[@LINE+1]]:{{.*}} final extreme {{.*}}; final extreme
  for (int i = 0; i < n; i++) {
    if (x[i] < low) low = x[i];
    else if (x[i] > high) high = x[i];
  }
  ends[0] = low, ends[1] = high;
}

TRIAL {
  running_max(n, *special_floats(1), special_floats(n), ARRAY(float, n));
  running_min(n, ARRAY(int8_t, n), ARRAY(int8_t, n));
  OBSERVE(first_argmax(n, *special_floats(1), special_floats(n)));
  OBSERVE(last_argmin(n, ARRAY(int, n)));
  both_ends(n, special_floats(n), special_floats(2));
}
