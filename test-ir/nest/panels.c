// A register tile whose sums live in memory takes its inner loop in panels, and computes shared products once for each.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=8;jam=4' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=16;jam=3' %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

void plain(int m, int n, int k, const float *a, const float *b, float *c) {
  // CHECK: :[[@LINE+1]]:{{.*}} register tile of width {{[0-9]+}}; sums in panels
  for (int i = 0; i < m; i++)
    for (int l = 0; l < k; l++)
      for (int j = 0; j < n; j++) c[i * n + j] += a[i * k + l] * b[l * n + j];
}

void scaled(int m, int n, int k, double alpha, const double *a, const double *b, double *c) {
  // CHECK: :[[@LINE+1]]:{{.*}} sums in panels
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = c[i * n + j];
      for (int l = 0; l < k; l++) sum -= alpha * a[i * k + l] * b[l * n + j];
      c[i * n + j] = sum;
    }
}

void triangle(int m, int k, double alpha, const double *a, const double *b, double *c) {
  // CHECK: :[[@LINE+1]]:{{.*}} sums in panels
  for (int i = 0; i < m; i++)
    for (int l = 0; l < k; l++)
      for (int j = 0; j <= i; j++) c[i * m + j] += alpha * a[i * k + l] * b[l * m + j];
}

// These sums cannot wait in their cells: one does not start from its cell, and the other's terms need the old value.
void started_elsewhere(int m, int n, int k, const float *a, const float *b, const float *bias, float *c) {
  // CHECK: :[[@LINE+2]]:{{.*}} register tile
  // CHECK-NOT: sums in panels
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      float sum = bias[j];
      for (int l = 0; l < k; l++) sum += a[i * k + l] * b[l * n + j];
      c[i * n + j] = sum;
    }
}

void reads_its_start(int m, int n, int k, const float *a, const float *b, float *c) {
  // CHECK: :[[@LINE+2]]:{{.*}} register tile
  // CHECK-NOT: sums in panels
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      float old = c[i * n + j], sum = old;
      for (int l = 0; l < k; l++) sum += a[i * k + l] * (b[l * n + j] - old);
      c[i * n + j] = sum;
    }
}

TRIAL {
  int k = n, m = between(0, 30), columns = between(0, 40);
  plain(m, columns, k, ARRAY(float, m * k), ARRAY(float, k * columns), ARRAY(float, m * columns));
  scaled(m, columns, k, 0.3, ARRAY(double, m * k), ARRAY(double, k * columns), ARRAY(double, m * columns));
  triangle(m, k, -1.7, ARRAY(double, m * k), ARRAY(double, k * m), ARRAY(double, m * m));
  started_elsewhere(m, columns, k, ARRAY(float, m * k), ARRAY(float, k * columns), ARRAY(float, columns),
                    ARRAY(float, m * columns));
  reads_its_start(m, columns, k, ARRAY(float, m * k), ARRAY(float, k * columns), ARRAY(float, m * columns));
}
