// Lanes past an exit, under a wrong guess, or in a step that overlaps the one before it raise no flag.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 %s | FileCheck %s
#include "flags.h"
#include <math.h>

int first_large_square(int n, const float *x, float limit) {
  // CHECK: :[[@LINE+1]]:{{.*}} vectorized
  for (int i = 0; i < n; i++)
    if (x[i] * x[i] > limit) return i;
  return -1;
}

void deadband(int n, const float *x, float *y, float band) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} guess
  for (int i = 0; i < n; i++) {
    if (fabsf(x[i] - held) > band) held = x[i];
    y[i] = held;
  }
}

void hysteresis(int n, const float *x, int *y) {
  _Bool on = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} vectorized
  for (int i = 0; i < n; i++) {
    if (on) on = 1 / x[i] > 0;
    else on = x[i] > 1e9f;
    y[i] = on;
  }
}

void scales_in_place(int m, int n, const float *restrict a, float *restrict y) {
  // CHECK: :[[@LINE+1]]:{{.*}} outer loop vectorized
  for (int i = 0; i < n; i++) {
    float product = y[i];
    for (int j = 0; j < m; j++) product *= a[j * n + i];
    y[i] = product;
  }
}

TRIAL {
  float *x = ARRAY(float, n), *y = ARRAY(float, n), *steps = ARRAY(float, n), *factors = ARRAY(float, 9 * n);
  int *states = ARRAY(int, n);
  WATCH(hysteresis(n, x, states));

  int exit = between(0, n);
  for (int i = exit; i < n; i++) x[i] = i == exit ? 1e6f : 1e30f;
  WATCH(OBSERVE(first_large_square(n, x, 1e9f)));

  // Each number is close to the one before it, but those further apart overflow.
  for (int i = 0; i < n; i++) steps[i] = i % 2 ? 0 : i % 4 ? 3e38f : -3e38f;
  WATCH(deadband(n, steps, y, 1));
  // The state stays at 0, so no difference overflows; those between neighbours would.
  for (int i = 0; i < n; i++) steps[i] = i % 2 ? 2e38f : -2e38f;
  WATCH(deadband(n, steps, y, 3e38f));

  for (int i = 0; i < 9 * n; i++) factors[i] = 1000;
  y = floats_with(n, 1);
  WATCH(scales_in_place(9, n, factors, y));
}
