// A wavefront whose copies are lanes, each of which hands what it stores to the next.
// REQUIRES: avx2
// RUN: env LANEJAM='force;jam=8' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;jam=4' %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

#define MAX(a, b) ((a) > (b) ? (a) : (b))

static int paeth(int left, int above, int corner) {
  int guess = left + above - corner;
  int to_left = __builtin_abs(guess - left), to_above = __builtin_abs(guess - above);
  int to_corner = __builtin_abs(guess - corner);
  return to_left <= to_above && to_left <= to_corner ? left : to_above <= to_corner ? above : corner;
}

void predict(long rows, long n, uint8_t *a) {
  // CHECK: :[[@LINE+1]]:{{.*}} wavefront in lanes with lag 1
  for (long i = 1; i < rows; i++)
    for (long j = 1; j < n; j++) a[i * n + j] += paeth(a[i * n + j - 1], a[(i - 1) * n + j], a[(i - 1) * n + j - 1]);
}

void looks_further(long rows, long n, uint8_t *a) {
  // CHECK: :[[@LINE+1]]:{{.*}} wavefront in lanes with lag 2
  for (long i = 1; i < rows; i++)
    for (long j = 1; j < n - 1; j++)
      a[i * n + j] += paeth(a[i * n + j - 1], a[(i - 1) * n + j + 1], a[(i - 1) * n + j - 1]);
}

int align(long rows, long n, const int *a, const int *b, int *scores, int *gaps) {
  int best = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} wavefront in lanes with lag 1
  for (long i = 0; i < rows; i++) {
    int corner = 0, gap = 0, left = 0;
    for (long j = 0; j < n; j++) {
      gaps[j] = MAX(gaps[j] - 1, scores[j] - 3);
      gap = MAX(gap - 1, left - 3);
      left = MAX(MAX(corner + (a[i] == b[j] ? 2 : -1), 0), MAX(gaps[j], gap));
      corner = scores[j];
      scores[j] = left;
      best = MAX(best, left);
    }
  }
  return best;
}

TRIAL {
  int rows = between(0, 20);
  predict(rows, n, ARRAY(uint8_t, rows * n));
  looks_further(rows, n, ARRAY(uint8_t, rows * n));
  OBSERVE(align(rows, n, ARRAY(int, rows), ARRAY(int, n), ARRAY(int, n), ARRAY(int, n)));
}
