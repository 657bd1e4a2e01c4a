// A step may be narrower or wider than a register.
// REQUIRES: avx2
// DEFINE: %{width} =
// DEFINE: %{check} = env LANEJAM='force;width=%{width}' %compare %avx2 %s | FileCheck %s -DWIDTH=%{width}
// REDEFINE: %{width} = 2
// RUN: %{check}
// REDEFINE: %{width} = 4
// RUN: %{check}
// REDEFINE: %{width} = 8
// RUN: %{check}
// REDEFINE: %{width} = 64
// RUN: %{check}
#include "harness.h"

void fill(int n, const uint8_t *valid, const float *x, float *y) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} vectorized with width [[WIDTH]]:
  for (int i = 0; i < n; i++) y[i] = held = valid[i] ? x[i] : held;
}

TRIAL { fill(n, ARRAY(uint8_t, n), ARRAY(float, n), ARRAY(float, n)); }
