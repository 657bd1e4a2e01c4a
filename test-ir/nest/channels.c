// Interleaved channels whose number is a variable: the loops over frames and over channels become one.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

void filter(long frames, long channels, long taps, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} loops collapsed
  for (long i = 0; i < frames; i++)
    for (long c = 0; c < channels; c++) {
      float sum = 0;
      for (long t = 0; t < taps; t++) sum = sum / 2 + x[(i + t) * channels + c];
      y[i * channels + c] = sum;
    }
}

void blur(long rows, long n, long channels, long taps, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} edges run apart
  for (long r = 0; r < rows; r++)
    for (long i = 0; i < n; i++)
      for (long c = 0; c < channels; c++) {
        float sum = 0;
        for (long t = 0; t < taps; t++) sum = sum / 2 + x[(r * n + (i + t < n ? i + t : n - 1)) * channels + c];
        y[(r * n + i) * channels + c] = sum;
      }
}

TRIAL {
  int rows = between(0, 3), channels = between(0, 4), taps = between(0, 5);
  filter(n, channels, taps, ARRAY(float, (n + taps) * channels), ARRAY(float, n * channels));
  blur(rows, n, channels, taps, ARRAY(float, rows * n * channels), ARRAY(float, rows * n * channels));
}
