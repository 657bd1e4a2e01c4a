// Copies share an inner loop where all of them enter it, and otherwise run it in turn.
// REQUIRES: avx2
// RUN: %compare %avx2 %s | FileCheck %s --check-prefix=DEFAULT
// RUN: env LANEJAM='jam=4' %compare %avx2 %s | FileCheck %s --check-prefix=DEFAULT
// RUN: env LANEJAM='force;jam=3' %compare %avx512 -O3 %s | FileCheck %s --check-prefixes=DEFAULT,FORCED
#include "harness.h"

__attribute__((noinline)) void product(int n, int m, int depth, const double *a, const double *b, double *c) {
  // DEFAULT-DAG: :[[@LINE+1]]:{{.*}} unrolled and jammed {{.*}} inner loop vectorized
  for (int k = 0; k < depth; k++)
    for (int i = 0; i < n; i++) {
      double factor = a[i * depth + k];
      if (factor != 0)
        for (int j = 0; j < m; j++) c[i * m + j] += factor * b[k * m + j];
    }
}

// The condition reads what the inner loop has stored, and the counts differ too.
__attribute__((noinline)) void solve(int n, int m, const double *restrict a, double *restrict x) {
  // FORCED-DAG: :[[@LINE+1]]:{{.*}} unrolled and jammed
  for (int r = 0; r < m; r++)
    for (int k = 0; k < n; k++) {
      double known = x[r * n + k];
      if (known != 0)
        for (int i = k + 1; i < n; i++) x[r * n + i] -= known * a[k * n + i];
    }
}

// The condition is the result of another loop.
__attribute__((noinline)) void count_if_positive(int n, int m, const int *restrict a, int *restrict y) {
  // FORCED-DAG: :[[@LINE+1]]:{{.*}} unrolled and jammed
  for (int i = 0; i < n; i++) {
    int sum = 0, above = -1;
    for (int j = 0; j < m; j++) sum += a[i * m + j];
    if (sum > 0)
      for (int j = 0; j < m; j++) above += a[i * m + j] * m > sum;
    y[i] = above;
  }
}

// A bound that is loaded under the condition, and moved out of the nest.
__attribute__((noinline)) void add_rest(int n, const int *is_on, int *y, const int *restrict last,
                                        const int *restrict x) {
  // FORCED-DAG: :[[@LINE+1]]:{{.*}} unrolled and jammed
  for (int i = 0; i < n; i++) {
    y[i] = 0;
    if (*is_on)
      for (int j = *last; j >= i; j--) y[i] += x[j];
  }
}

TRIAL {
  int rows = n % 23, m = between(0, 40), depth = between(0, 20);
  double *a = ARRAY(double, rows * depth);
  if (between(0, 1))
    for (int at = 0; at < rows * depth; at++) a[at] = between(0, 12);
  product(rows, m, depth, a, ARRAY(double, depth * m), ARRAY(double, rows * m));
  solve(rows, m, ARRAY(double, rows * rows), ARRAY(double, rows * m));
  add_rest(rows, ARRAY(int, 1), ARRAY(int, rows), &m, ARRAY(int, m + 1));
  count_if_positive(rows, m, ARRAY(int, rows * m), ARRAY(int, rows));
}
