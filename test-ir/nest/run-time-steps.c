// Steps from variables, indexes found by division, and integer sums in the lanes of an inner loop.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

__attribute__((noinline)) void decimate(int n, int taps, int hop, const float *x, const float *h, float *y) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} {{unrolled and jammed|outer loop vectorized}}
  for (int i = 0; i + taps <= n; i += hop) {
    float sum = 0;
    for (int t = 0; t < taps; t++) sum += x[i + t] * h[t];
    y[i / hop] = sum;
  }
}

__attribute__((noinline)) void grouped(int rows, int width, int group, const int8_t *w, const float *scales,
                                       const uint8_t *x, float *y) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} unrolled and jammed {{.*}} inner loop vectorized
  for (int r = 0; r < rows; r++) {
    float total = 0;
    for (int c = 0; c <= width - group; c += group) {
      int exact = 0;
      for (int e = 0; e < group; e++) exact += w[r * width + c + e] * x[c + e];
      total += exact * scales[(r * width + c) / group];
    }
    y[r] = total;
  }
}

TRIAL {
  int taps = between(1, 9);
  decimate(n, taps, between(1, 5), ARRAY(float, n), ARRAY(float, taps), ARRAY(float, n));

  // Now and then the rows do not hold whole groups.
  int rows = n % 23, group = between(1, 70), width = group * between(1, 3) + (between(0, 3) == 0);
  grouped(rows, width, group, ARRAY(int8_t, rows * width), ARRAY(float, rows * width / group + 1),
          ARRAY(uint8_t, width), ARRAY(float, rows));
}
