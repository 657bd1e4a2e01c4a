// Where the inner loop is serial, the lanes are iterations of the outer one.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=8;jam=1' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=16;jam=1' %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

void convolve(int n, int taps, const float *x, const float *h, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} outer loop vectorized
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int t = 0; t < taps; t++) sum += x[i + t] * h[t];
    y[i] = sum;
  }
}

void fill_down(int m, int n, float *a) {
  // CHECK: :[[@LINE+1]]:{{.*}} outer loop vectorized
  for (int column = 0; column < n; column++) {
    float held = 0;
    for (int row = 0; row < m; row++) {
      if (a[row * n + column] != 0) held = a[row * n + column];
      a[row * n + column] = held;
    }
  }
}

void nearest(int n, int m, const float *points, const float *centres, int *choice) {
  // CHECK: :[[@LINE+1]]:{{.*}} outer loop vectorized
  for (int i = 0; i < n; i++) {
    float best = 1e9f;
    int at = -1;
    for (int j = 0; j < m; j++) {
      float distance = __builtin_fabsf(points[i] - centres[j]);
      if (distance < best) best = distance, at = j;
    }
    choice[i] = at;
  }
}

void iterate(int n, int m, const float *x, float *y) {
  // So heavy that four to seven outer iterations run in half a vector.
  // CHECK: :[[@LINE+1]]:{{.*}} outer loop vectorized
  for (int i = 0; i < n; i++) {
    float root = 1;
    for (int j = 0; j < m; j++) y[j * n + i] = root = 0.5f * (root + (1 + x[i] * x[i]) / root);
  }
}

TRIAL {
  int m = between(0, 12);
  convolve(n, m, ARRAY(float, n + m), ARRAY(float, m), ARRAY(float, n));
  fill_down(m, n, ARRAY(float, m * n));
  for (int few = n % 5; few < 18; few += 5) iterate(few, m, ARRAY(float, few), ARRAY(float, few * m));
  nearest(n, m, ARRAY(float, n), ARRAY(float, m), ARRAY(int, n));
}
