// Counts, positions, exits and conditions that are known only as the outer loop advances.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

__attribute__((noinline)) void sparse(int n, const int *first, const int *column, const double *value, const double *x,
                                      double *y) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} unrolled and jammed {{.*}} checked in strips
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int e = first[i]; e < first[i + 1]; e++) sum += value[e] * x[column[e]];
    y[i] = sum;
  }
}

// The stores have to wait for the checks of the gather.
__attribute__((noinline)) void sparse_in_memory(int n, const int *first, const int *column, const double *value,
                                                const double *x, double *y) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} unrolled and jammed {{.*}} checked in strips
  for (int i = 0; i < n; i++) {
    y[i] = 0;
    for (int e = first[i]; e < first[i + 1]; e++) y[i] += value[e] * x[column[e]];
  }
}

__attribute__((noinline)) void look_up_sums(int n, int m, const int *a, const int *table, int *y) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} checked in strips
  for (int i = 0; i < n; i++) {
    int state = 0;
    for (int j = 0; j < m; j++) state = a[i * m + j] - state;
    y[i] = table[state];
  }
}

__attribute__((noinline)) int resample(int length, int room, int taps, int part, int phases, const float *bank,
                                       const float *x, float *y) {
  int at = 0, made = 0, phase = 0;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} copies in lanes; checked in strips
  while (at < length && made < room) {
    float sum = 0;
    for (int t = 0; t < taps; t++) sum += bank[phase * taps + t] * x[at + t];
    y[made++] = sum;
    phase += part;
    if (phase >= phases) phase -= phases, at++;
  }
  return made;
}

// `done` is an induction only in the iterations that enter the inner loop.
__attribute__((noinline)) long add_columns(int n, int m, const double *a, const double *x, double *y) {
  long done = 0;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} inner loop vectorized{{.*}} checked in strips
  for (int j = 0; j < m; j++) {
    double factor = x[j];
    if (factor != 0)
      for (int i = 0; i < n; i++) y[i] += factor * a[done++];
  }
  return done;
}

// Where no iteration enters the inner loop, `scale` is not read.
__attribute__((noinline)) void add_scaled(int n, int m, const double *a, const double *x, const double *scale,
                                          double *y) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} checked in strips
  for (int j = 0; j < m; j++)
    if (x[j] > 100)
      for (int i = 0; i < n; i++) y[i] += *scale * a[j * n + i];
}

TRIAL {
  int *first = ARRAY(int, n + 1);
  first[0] = 0;
  for (int i = 0; i < n; i++) first[i + 1] = first[i] + between(0, 12);
  int *column = ARRAY(int, first[n]);
  for (int e = 0; e < first[n]; e++) column[e] = between(0, 9);
  // Now and then the rows gather what earlier ones have stored.
  double *vector = ARRAY(double, n + 10);
  sparse(n, first, column, ARRAY(double, first[n]), vector, vector + between(8, 10));
  sparse_in_memory(n, first, column, ARRAY(double, first[n]), vector, vector + between(8, 10));

  int *digits = ARRAY(int, 5 * n), *table = ARRAY(int, n + 40);
  for (int at = 0; at < 5 * n; at++) digits[at] = between(0, 3);
  look_up_sums(n, 5, digits, table + 6, table + between(12, 16));

  int taps = between(1, 12), room = between(0, 2 * n);
  float *x = ARRAY(float, 2 * n + taps);
  OBSERVE(resample(n, room, taps, between(1, 7), 7, ARRAY(float, 7 * taps), x, between(0, 3) ? ARRAY(float, room) : x));

  int m = between(0, 40), rows = n % 50;
  double *factors = ARRAY(double, m);
  for (int j = 0; j < m; j++) factors[j] = between(0, 12);
  OBSERVE(add_columns(rows, m, ARRAY(double, rows * m), factors, ARRAY(double, rows)));
  add_scaled(rows, m, ARRAY(double, rows * m), factors, NULL, ARRAY(double, rows));
}
