// Filters whose innermost loop goes through the few channels of a frame take their lanes from the frames.
// REQUIRES: avx2
// RUN: %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

__attribute__((noinline)) void add_to_output(int n, int taps, int channels, const float *w, const float *x, float *y) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} loops collapsed
  for (int i = 0; i < n; i++)
    for (int t = 0; t < taps; t++)
      for (int c = 0; c < channels; c++) y[i * channels + c] += w[t] * x[(i + t) * channels + c];
}

__attribute__((noinline)) void local_sums(int n, int taps, int channels, const float *w, const float *x, float *y) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} private scratch row
  for (int i = 0; i < n; i++) {
    float sum[8] = {0};
    for (int t = 0; t < taps; t++)
      for (int c = 0; c < channels; c++) sum[c] += w[t] * x[(i + t) * channels + c];
    for (int c = 0; c < channels; c++) y[i * channels + c] = 2 * sum[c];
  }
}

// Beyond the fourth channel the sums run on from frame to frame.
__attribute__((noinline)) void partly_cleared(int n, int taps, int channels, const float *w, const float *x,
                                              float *restrict sum, float *y) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} private scratch row
  for (int i = 0; i < n; i++) {
    __builtin_memset(sum, 0, 4 * sizeof *sum);
    for (int t = 0; t < taps; t++)
      for (int c = 0; c < channels; c++) sum[c] += w[t] * x[(i + t) * channels + c];
    for (int c = 0; c < channels; c++) y[i * channels + c] = 2 * sum[c];
  }
}

TRIAL {
  int taps = between(0, 9), channels = between(1, 8);
  float *w = ARRAY(float, taps), *x = ARRAY(float, (n + taps) * channels);
  add_to_output(n, taps, channels, w, x, between(0, 5) ? ARRAY(float, n * channels) : x);
  local_sums(n, taps, channels, w, x, ARRAY(float, n * channels));
  partly_cleared(n, taps, channels, w, x, ARRAY(float, 8), ARRAY(float, n * channels));
}
