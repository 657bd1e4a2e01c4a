// Rows behind pointers. Where two of a strip overlap, or one overlaps another array, the original runs that strip.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

__attribute__((noinline)) void times_vector(int n, int m, float **a, const float *x, float *y) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} checked in strips
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int j = 0; j < m; j++) sum += a[i][j] * x[j];
    y[i] = sum;
  }
}

__attribute__((noinline)) void product(int n, int m, int p, float **a, float **b, float **c) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} register tile{{.*}} checked in strips
  for (int i = 0; i < n; i++)
    for (int k = 0; k < p; k++)
      for (int j = 0; j < m; j++) c[i][j] += a[i][k] * b[k][j];
}

// A byte may be part of a pointer, so the source loads the row again after each store.
__attribute__((noinline)) void smooth(int n, int m, uint8_t **row) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} checked in strips
  for (int i = 0; i < n; i++) {
    uint8_t level = 0;
    for (int j = 0; j < m; j++) row[i][j] = level = (level >> 1) + row[i][j];
  }
}

__attribute__((noinline)) void nearest(int n, int m, int centres, float **point, float **centre, int *label,
                                       int *members) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} copies in lanes
  for (int i = 0; i < n; i++) {
    float least = 1e30f;
    int best = 0;
    for (int c = 0; c < centres; c++) {
      float distance = 0;
      for (int j = 0; j < m; j++) distance += (point[i][j] - centre[c][j]) * (point[i][j] - centre[c][j]);
      if (distance < least) least = distance, best = c;
    }
    label[i] = best;
    members[best]++;
  }
}

// Each row is read by the iterations before and after its own.
__attribute__((noinline)) void relax(int n, int m, float **row) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} wavefront{{.*}} checked in strips
  for (int i = 1; i + 1 < n; i++)
    for (int j = 1; j + 1 < m; j++) row[i][j] = (row[i - 1][j + 1] + row[i + 1][j] + row[i][j - 1]) / 3;
}

// Every `spacing`-th row of the cells, of which a few are moved anywhere.
#define ROWS(name, type, count, cells, first, spacing)                                                                 \
  type *name[count + 1];                                                                                               \
  for (int at = 0; at < count; at++)                                                                                   \
  name[at] = cells + (between(0, 40) ? (first + at * spacing) * m : between(0, (3 * 50 - 1) * m))

TRIAL {
  int rows = n % 50, m = between(1, 40), p = between(1, m);
  float *cells = ARRAY(float, 3 * 50 * m);
  ROWS(a, float, rows, cells, 0, 3);
  ROWS(b, float, p, cells, 1, 3);
  ROWS(c, float, rows, cells, 2, 3);
  times_vector(rows, m, a, ARRAY(float, m), between(0, 2) ? ARRAY(float, rows) : cells + between(0, 100 * m));
  int *label = ARRAY(int, rows + p);
  nearest(rows, m, p, a, b, label, between(0, 1) ? label : ARRAY(int, p));
  product(rows, m, p, a, b, c);
  relax(rows, m, a);

  uint8_t *bytes = ARRAY(uint8_t, 3 * 50 * m);
  ROWS(row, uint8_t, rows, bytes, 0, 1);
  smooth(rows, m, row);
}
