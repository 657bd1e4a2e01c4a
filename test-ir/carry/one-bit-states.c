// Flags that are set, cleared, toggled or kept are solved on the lane mask.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=32' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=64' %compare %avx512 %s | FileCheck %s
#include "harness.h"

void hysteresis(int n, float low, float high, const float *x, uint8_t *y) {
  _Bool on = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} one-bit state `on`
  for (int i = 0; i < n; i++) {
    if (x[i] > high) on = 1;
    else if (x[i] < low) on = 0;
    y[i] = on;
  }
}

int outside_quotes(int n, const int8_t *text) {
  int quoted = 0, count = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} one-bit state `quoted`
  for (int i = 0; i < n; i++) {
    if (text[i] > 60) quoted = !quoted;
    count += !quoted && text[i] < 0;
  }
  return count;
}

void cascade(int n, const int8_t *text, uint8_t *y) {
  _Bool escaped = 0, quoted = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} one-bit state{{.*}}; one-bit state
  for (int i = 0; i < n; i++) {
    quoted ^= text[i] < 0 && !escaped;
    escaped = text[i] > 40 && !escaped;
    y[i] = quoted;
  }
}

TRIAL {
  hysteresis(n, -2, 5, special_floats(n), ARRAY(uint8_t, n));
  hysteresis(n, 5, -2, ARRAY(float, n), ARRAY(uint8_t, n));
  OBSERVE(outside_quotes(n, ARRAY(int8_t, n)));
  cascade(n, ARRAY(int8_t, n), ARRAY(uint8_t, n));
}
