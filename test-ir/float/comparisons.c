// Vector `<` raises invalid for a quiet NaN, where the scalar comparison before a branch does not.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 %s | FileCheck %s
// RUN: env LANEJAM=force %asm %avx2 %s | FileCheck %s --check-prefix=ASM
#include "flags.h"
#include <math.h>

int keeps_positive(int n, const float *x, float *y) {
  int k = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} vectorized
  for (int i = 0; i < n; i++)
    if (x[i] > 0) y[k++] = x[i];
  return k;
}

int finds_above(int n, const float *x, float limit) {
  // CHECK: :[[@LINE+1]]:{{.*}} vectorized
  for (int i = 0; i < n; i++)
    if (x[i] >= limit) return i;
  return -1;
}

void fills_forward(int n, const float *x, float *y) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`
  for (int i = 0; i < n; i++) y[i] = held = isnan(x[i]) ? held : x[i];
}

// The original's `maxss` raises invalid too, so the vector code may use `maxps`.
// ASM-LABEL: running_maximum.lanejam:
// ASM: vmaxps
void running_maximum(int n, const float *x, float *y) {
  float most = -INFINITY;
  // CHECK: :[[@LINE+1]]:{{.*}} running extreme `most`
  for (int i = 0; i < n; i++) y[i] = most = x[i] > most ? x[i] : most;
}

// The last lanes are compared in a short vector, which must not cost the main loop its `maxps`.
// ASM-LABEL: place_of_largest.lanejam:
// ASM: vmaxps
int place_of_largest(int n, const float *x) {
  float most = -1;
  int place = -1;
  // CHECK: :[[@LINE+1]]:{{.*}} vectorized
  for (int i = 0; i < n; i++) {
    if (fabsf(x[i]) > most) {
      most = fabsf(x[i]);
      place = i;
    }
  }
  return place;
}

TRIAL {
  float *x = floats_with(n, NAN), *y = ARRAY(float, n);
  WATCH(OBSERVE(keeps_positive(n, x, y)));
  WATCH(OBSERVE(finds_above(n, x, 1000)));
  WATCH(fills_forward(n, x, y));
  float *numbers = ARRAY(float, n);
  WATCH(running_maximum(n, numbers, y));
  WATCH(OBSERVE(place_of_largest(n, numbers)));
}
