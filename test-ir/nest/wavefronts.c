// Where a row needs later columns of the row above it, each copy lags behind the one before it.
// REQUIRES: avx2
// RUN: env LANEJAM='force;jam=4' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;jam=3' %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

void relax(long rows, long n, double *a) {
  // CHECK: :[[@LINE+1]]:{{.*}} wavefront with lag 1
  for (long i = 1; i < rows - 1; i++)
    for (long j = 1; j < n - 1; j++)
      a[i * n + j] = (a[(i - 1) * n + j + 1] + a[i * n + j - 1] + a[(i + 1) * n + j - 1]) / 3;
}

void looks_further(long rows, long n, float *a, float *last) {
  // CHECK: :[[@LINE+1]]:{{.*}} wavefront with lag 3
  for (long i = 1; i < rows; i++) {
    float left = a[(i - 1) * n + 2];
    for (long j = 0; j < n - 3; j++) a[i * n + j] = left = left / 2 + a[(i - 1) * n + j + 3];
    last[i] = left;
  }
}

void starts_at_the_other_end(long rows, long n, float *a) {
  // CHECK: :[[@LINE+1]]:{{.*}} reverses a dependence
  for (long i = 1; i < rows; i++) {
    float left = a[i * n - 1];
    for (long j = 0; j < n; j++) a[i * n + j] = left = left / 2 + a[i * n + j];
  }
}

float largest_change(long rows, long n, float *a) {
  float largest = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} wavefront with lag 1
  for (long i = 1; i < rows; i++)
    for (long j = 1; j < n - 1; j++) {
      float new = (a[(i - 1) * n + j + 1] + a[i * n + j - 1]) / 3, change = new - a[i * n + j];
      if (change > largest) largest = change;
      a[i * n + j] = new;
    }
  return largest;
}

float reset_by_nans(long rows, long n, float largest, float *a) {
  // CHECK: :[[@LINE+1]]:{{.*}} wavefront with lag 1
  for (long i = 1; i < rows; i++)
    for (long j = 1; j < n - 1; j++) {
      float old = a[i * n + j];
      largest = old < largest ? largest : old;
      a[i * n + j] = a[(i - 1) * n + j + 1] < a[i * n + j - 1] ? 1 : 2;
    }
  return largest;
}

float passing_over_nans(long rows, long n, float largest, float *a) {
  // CHECK: :[[@LINE+1]]:{{.*}} wavefront with lag 1
  for (long i = 1; i < rows; i++)
    for (long j = 1; j < n - 1; j++) {
      largest = __builtin_fmaxf(largest, __builtin_fabsf(a[i * n + j]));
      a[i * n + j] = a[(i - 1) * n + j + 1] < a[i * n + j - 1] ? 1 : 2;
    }
  return largest;
}

void tests_its_borders(long rows, long n, float *a) {
  // CHECK: :[[@LINE+1]]:{{.*}} wavefront with lag 1
  for (long i = 0; i < rows; i++)
    for (long j = 0; j < n; j++) {
      float sum = a[i * n + j];
      if (j > 0) sum += a[i * n + j - 1];
      if (i > 0 && j < n - 1) sum += a[(i - 1) * n + j + 1];
      a[i * n + j] = sum / 3;
    }
}

void behind_pointers(long rows, long n, double **row) {
  // CHECK: :[[@LINE+1]]:{{.*}} wavefront with lag 1
  for (long i = 1; i < rows - 1; i++) {
    double *up = row[i - 1], *middle = row[i], *down = row[i + 1];
    for (long j = 1; j < n - 1; j++) middle[j] = (up[j] + down[j] + middle[j - 1] + middle[j + 1]) / 4;
  }
}

void lower_triangle(long n, const double *a, const double *x, double *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} wavefront with lag 1
  for (long i = 0; i < n; i++) {
    double sum = 0, factor = x[i];
    y[i] += factor * a[i * n + i];
    for (long j = i + 1; j < n; j++) {
      y[j] += factor * a[i * n + j];
      sum += a[i * n + j] * x[j];
    }
    y[i] += sum;
  }
}

void row_needs_the_sum_above(long n, const double *a, double *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} reverses a dependence
  for (long i = 0; i < n; i++) {
    double sum = 0;
    for (long j = i + 1; j < n; j++) sum += a[i * n + j] * y[j];
    y[i + 2] = sum / 1000;
  }
}

TRIAL {
  int order = n % 70;
  lower_triangle(order, ARRAY(double, order * order), ARRAY(double, order), ARRAY(double, order));
  row_needs_the_sum_above(order, ARRAY(double, order * order), ARRAY(double, order + 2));

  int rows = between(0, 11), columns = n + 3;
  relax(rows, n, ARRAY(double, rows * n));
  *ARRAY(float, 1) = largest_change(rows, n, ARRAY(float, rows * n));
  OBSERVE(reset_by_nans(rows, n, *special_floats(1), special_floats(rows * n)));
  OBSERVE(passing_over_nans(rows, n, between(0, 1) ? __builtin_nanf("") : -1, special_floats(rows * n)));
  tests_its_borders(rows, n, ARRAY(float, rows * n));
  looks_further(rows, columns, ARRAY(float, rows * columns), ARRAY(float, rows));
  starts_at_the_other_end(rows, columns, ARRAY(float, rows * columns));

  // Now and then a row is there twice, or overlaps the next.
  double *cells = ARRAY(double, 21 * n + 2), *row[20];
  for (int i = 0; i < 20; i++) row[i] = cells + (between(0, 9) ? i * n : between(0, i) * n + between(0, 2));
  behind_pointers(between(0, 20), n, row);
}
