// Lanes along rows that an inner loop reaches through pointers, and stores to. The probe tests that the rows are apart.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

__attribute__((noinline)) void centre(int n, int m, float **row) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} outer lanes{{.*}} checked in strips
  for (int j = 0; j < n; j++) {
    float total = 0;
    for (int i = 0; i < m; i++) total += row[i][j];
    for (int i = 0; i < m; i++) row[i][j] -= total / 4;
  }
}

__attribute__((noinline)) void sum_down(int n, int m, float **from, float **to, const float *start) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} outer lanes{{.*}} checked in strips
  for (int j = 0; j < n; j++) {
    float total = start[j];
    for (int i = 0; i < m; i++) to[i][j] = total += from[i][j];
  }
}

// A Householder reflection: every column reads one that lies before those which are stored.
__attribute__((noinline)) void reflect(int n, int m, int k, float **row) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} outer lanes{{.*}} checked in strips
  for (int j = k + 1; j < n; j++) {
    float total = 0;
    for (int i = 0; i < m; i++) total += row[i][k] * row[i][j];
    for (int i = 0; i < m; i++) row[i][j] += total * row[i][k];
  }
}

// A column needs all of the one before it.
__attribute__((noinline)) void hand_on(int n, int m, float **row) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} left as it is
  for (int j = 1; j < n; j++) {
    float total = 0;
    for (int i = 0; i < m; i++) total += row[i][j - 1];
    for (int i = 0; i < m; i++) row[i][j] -= total / 4;
  }
}

TRIAL {
  int m = between(1, 9);
  float *cells = ARRAY(float, 20 * n + 4), *a[9], *b[9];
  for (int i = 0; i < m; i++) {
    a[i] = cells + (between(0, 12) ? i * n : between(0, 18) * n + between(0, 4));
    b[i] = cells + (between(0, 12) ? (18 - i) * n : between(0, 18) * n + between(0, 4));
  }
  centre(n, m, a);
  sum_down(n, m, a, b, between(0, 3) ? ARRAY(float, n) : cells + between(0, 18) * n + 1);
  hand_on(n, m, b);
  reflect(n, m, between(0, 3), a);
}
