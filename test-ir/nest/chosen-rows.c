// A root that ends by updating a row which its search has chosen. The copies share the search, and update in turn.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;jam=8' %compare %avx512 -O3 %s | FileCheck %s
#include "flags.h"

#define CHOOSE(point, centre)                                                                                          \
  float least = 1e30f;                                                                                                 \
  int best = 0;                                                                                                        \
  for (int c = 0; c < centres; c++) {                                                                                  \
    float distance = 0;                                                                                                \
    for (int j = 0; j < m; j++) distance += ((point) - (centre)) * ((point) - (centre));                               \
    if (distance < least) least = distance, best = c;                                                                  \
  }

__attribute__((noinline)) int behind_pointers(int n, int m, int centres, float **point, float **centre, float **sum,
                                              int *label, int *members) {
  int moved = 0;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} checked in strips; last loop runs copy after copy
  for (int i = 0; i < n; i++) {
    CHOOSE(point[i][j], centre[c][j])
    moved += label[i] != best;
    label[i] = best;
    members[best]++;
    for (int j = 0; j < m; j++) sum[best][j] += point[i][j];
  }
  return moved;
}

__attribute__((noinline)) void flat(int n, int m, int centres, const float *point, const float *centre, float *sum,
                                    float *spread) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} checked in strips; last loop runs copy after copy
  for (int i = 0; i < n; i++) {
    CHOOSE(point[i * m + j], centre[c * m + j])
    for (int j = 0; j < m; j++) sum[best * m + j] += point[i * m + j];
    spread[best] += least;
  }
}

__attribute__((noinline)) void keep_last(int n, int m, int centres, const float *point, const float *centre,
                                         float *last) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} checked in strips; last loop runs copy after copy
  for (int i = 0; i < n; i++) {
    CHOOSE(point[i * m + j], centre[c * m + j])
    for (int j = 0; j < m; j++) last[best * m + j] = point[i * m + j] / 2;
  }
}

// A byte of `sum` may be a subscript that the next search follows.
__attribute__((noinline)) void steered(int n, int m, const uint8_t *pick, const float *weight, float *sum) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} left as it is
  for (int i = 0; i < n; i++) {
    float total = 0;
    for (int j = 0; j < m; j++) total += weight[pick[i] + j];
    sum[(int)total] += 1;
  }
}

// Each search reads what the iteration before it has stored.
__attribute__((noinline)) void online(int n, int m, int centres, const float *point, float *centre) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} left as it is
  for (int i = 0; i < n; i++) {
    CHOOSE(point[i * m + j], centre[c * m + j])
    for (int j = 0; j < m; j++) centre[best * m + j] += point[i * m + j];
  }
}

TRIAL {
  int rows = n % 50, m = between(1, 40), centres = between(1, 9);
  float *cells = ARRAY(float, 80 * m), *points = cells, *means = cells + 50 * m, *sums = cells + 60 * m;
  float *point[50], *centre[9], *sum[9];
  for (int i = 0; i < rows; i++) point[i] = points + i * m;
  for (int c = 0; c < centres; c++) {
    centre[c] = means + c * m;
    sum[c] = between(0, 8) ? sums + c * m : cells + between(0, 70 * m);
  }
  int *label = ARRAY(int, rows + centres);
  int *moved = ARRAY(int, 1);
  *moved = behind_pointers(rows, m, centres, point, centre, sum, label, between(0, 1) ? label : ARRAY(int, centres));
  flat(rows, m, centres, points, means, between(0, 2) ? sums : cells + between(0, 70 * m),
       between(0, 2) ? ARRAY(float, centres) : cells + between(0, 70 * m));
  online(rows, m, centres, points, means);

  // The source replaces the second point before its square could overflow.
  for (int at = 0; at < 60 * m; at++) cells[at] = at / m == 1 ? 3e38f : 1;
  WATCH(keep_last(rows, m, 1, points, means, points + m));
}
