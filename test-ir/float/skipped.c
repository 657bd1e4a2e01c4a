// An operation raises no flag in the lanes where a condition skips it, and raises its own in the others.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx2 -O3 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 %s | FileCheck %s
#include "flags.h"
#include <math.h>

void divides(int n, const float *x, float *y) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`
  for (int i = 0; i < n; i++) {
    if (x[i] != 0) held = 1000 / x[i];
    y[i] = held;
  }
}

void tests_a_quotient(int n, const float *x, const float *d, float *y) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`
  for (int i = 0; i < n; i++) {
    if (d[i] != 0 && x[i] / d[i] > 1) held = x[i] / d[i];
    y[i] = held;
  }
}

int packs_squares(int n, const float *x, float *y) {
  int k = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} vectorized
  for (int i = 0; i < n; i++)
    if (x[i] < 1e9f) y[k++] = x[i] * x[i] + 1;
  return k;
}

int packs_roots(int n, const float *x, float *y) {
  int k = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} vectorized
  for (int i = 0; i < n; i++)
    if (x[i] > 0) y[k++] = sqrtf(x[i]);
  return k;
}

int packs_integers(int n, const float *x, unsigned *y) {
  int k = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} vectorized
  for (int i = 0; i < n; i++)
    if (x[i] > 0 && x[i] < 4e9f) y[k++] = x[i];
  return k;
}

void divides_rows(int m, int n, const float *restrict a, const float *restrict d, float *restrict y) {
  // CHECK: :[[@LINE+1]]:{{.*}} outer loop vectorized
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int j = 0; j < m; j++) sum += a[j * n + i];
    if (d[i] != 0) y[i] = sum / d[i];
  }
}

// The stores may alias `p` and `q`, so the quotient stays in the second inner loop, which does not run.
void hoists_a_quotient(int n, int m, int k, const float *a, const float *p, const float *q, float *y, float *z) {
  // CHECK: :[[@LINE+1]]:{{.*}} {{jammed|vectorized}}
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int j = 0; j < m; j++) sum += a[j * n + i];
    y[i] = sum;
    for (int j = 0; j < k; j++) z[j * n + i] = sum + *p / *q;
  }
}

TRIAL {
  float *y = ARRAY(float, n), *x = ARRAY(float, n), *huge = floats_with(n, 1e30f), *high = floats_with(n, 3e9f);
  float *zeros = ARRAY(float, n), *rows = ARRAY(float, 9 * n), *tiny = floats_with(n, 1e-38f);
  unsigned *integers = ARRAY(unsigned, n);
  WATCH(divides(n, x, y));
  WATCH(divides(n, tiny, ARRAY(float, n)));
  WATCH(tests_a_quotient(n, x, zeros, y));
  WATCH(packs_squares(n, huge, y));
  WATCH(packs_roots(n, x, y));
  WATCH(packs_integers(n, huge, integers));
  WATCH(packs_integers(n, high, integers));
  WATCH(divides_rows(9, n, rows, zeros, y));
  WATCH(hoists_a_quotient(n, 9, 0, rows, x, zeros, y, ARRAY(float, 1)));
}
