// Recurrences through memory at a distance that is known only at run time.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: %compare %avx2 %s | FileCheck %s
#include "harness.h"

void average(int n, int back, const uint8_t *above, uint8_t *row) {
  // CHECK: :[[@LINE+1]]:{{.*}} short distance `row`
  for (int i = back; i < n; i++) row[i] += (above[i] + row[i - back]) / 2;
}

void smooth_backwards(long n, long channels, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} short distance `y`
  for (long i = n - 1; i >= 0; i--) y[i] = x[i] + y[i + channels] / 4;
}

void tests_its_start(int n, int back, const uint8_t *x, uint8_t *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} short distance `y`
  for (int i = 0; i < n; i++) y[i] = x[i] + (i >= back ? y[i - back] : 0);
}

TRIAL {
  for (int distance = 0; distance < 6; distance++) {
    average(n, distance, ARRAY(uint8_t, n), ARRAY(uint8_t, n));
    uint8_t *shared = ARRAY(uint8_t, n + 2);
    average(n, distance, shared + between(0, 2), shared + 1);
    tests_its_start(n, distance, ARRAY(uint8_t, n), ARRAY(uint8_t, n));
    smooth_backwards(n, distance, ARRAY(float, n), ARRAY(float, n + distance));
  }
}
