// Cycles with no closed form are guessed and checked, or run lane by lane.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=8' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=16' %compare %avx512 %s | FileCheck %s
#include "harness.h"

void deadband(int n, float band, const float *x, float *y) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} guessed state `held`, checked in every lane
  for (int i = 0; i < n; i++) {
    if (__builtin_fabsf(x[i] - held) > band) held = x[i];
    y[i] = held;
  }
}

float float_sum(int n, const float *x, float *y) {
  float sum = 0, held = 1;
  // CHECK: :[[@LINE+1]]:{{.*}} serial cycle `sum`, lane by lane
  for (int i = 0; i < n; i++) {
    if (x[i] != 0) held = x[i];
    y[i] = sum += 1 / held;
  }
  return sum;
}

TRIAL {
  // With the narrow band the guesses keep failing, and over so long an array the loop backs off and tries again.
  int length = n > 1000 ? 20 * n : n;
  deadband(length, 0.5f, ARRAY(float, length), ARRAY(float, length));
  deadband(length, 20, ARRAY(float, length), ARRAY(float, length));
  OBSERVE(float_sum(n, ARRAY(float, n), ARRAY(float, n)));
}
