// Subscripts that are clamped or wrapped cannot be compared, but they can be bounded.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;jam=4' %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

__attribute__((noinline)) void rotate_columns(int n, int m, long pitch, const double *restrict c, double *restrict r) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} unrolled and jammed
  for (long i = 0; i < n; i++) {
    long last = i + 1 < m - 1 ? i + 1 : m - 1;
    double t = r[i * pitch + last];
    for (long j = 0; j < last; j++) {
      double old = r[i * pitch + j];
      r[i * pitch + j] = t - old;
      t = c[j] * t + old;
    }
  }
}

__attribute__((noinline)) void solve_band(int n, int m, int band, long pitch, const float *restrict a,
                                          float *restrict x) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} {{unrolled and jammed|outer loop vectorized}}
  for (long r = 0; r < m; r++)
    for (long i = 0; i < n; i++) {
      float sum = x[r * pitch + i];
      for (long k = i > band ? i - band : 0; k < i; k++) sum -= a[i * band + i - 1 - k] * x[r * pitch + k];
      x[r * pitch + i] = sum;
    }
}

__attribute__((noinline)) void filter_periodic(size_t n, size_t taps, size_t start, size_t mask, long stride,
                                               const double *w, const double *x, double *y) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} {{unrolled and jammed|outer loop vectorized}}{{[^;]*}}; {{[0-9]+}} overlap check
  for (size_t i = 0; i < n; i++) {
    double sum = 0;
    for (size_t k = 0; k < taps; k++) sum += w[k] * x[((start + 7 * i + k) & mask) * stride];
    y[i] = sum;
  }
}

TRIAL {
  // Now and then the rows overlap.
  int rows = n % 30, m = between(2, 20), pitch = m + between(-2, 2);
  rotate_columns(rows, m, pitch, ARRAY(double, m), ARRAY(double, rows * pitch + m));
  int band = between(1, 4);
  solve_band(m, rows, band, pitch, ARRAY(float, m * band), ARRAY(float, rows * pitch + m));

  int period = 1 << between(0, 6), taps = between(0, 9), stride = between(-1, 2);
  double *x = ARRAY(double, 3 * period + n) + period;
  double *y = between(0, 3) ? ARRAY(double, n) : x + between(0, period);
  filter_periodic(n, taps, between(0, 99), period - 1, stride, ARRAY(double, taps), x, y);
}
