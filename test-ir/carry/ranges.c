// Indexes that are linear between the places where they jump.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=8' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 %s | FileCheck %s
#include "harness.h"

void rotate(int n, int mid, const int *a, const int *b, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} range split
  for (int i = 0; i < n; i++) y[i] = 3 * (i < mid ? a[i + n - mid] : b[i - mid]);
}

void unwrap(int n, int head, const int *ring, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} range split `ring`
  for (int i = 0; i < n; i++) y[i] = 3 * ring[head + i >= n ? head + i - n : head + i];
}

void periodic(int n, int length, const int *x, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} range split `x`
  for (int i = 0; i < n; i++) y[i] = x[(i + 2) % length] - 3 * x[(i - 1 + length) % length];
}

void mix_in(size_t n, size_t head, size_t mask, int *ring, const int *x) {
  // CHECK: :[[@LINE+1]]:{{.*}} range split `ring`
  for (size_t i = 0; i < n; i++) ring[(head + i) & mask] += x[i];
}

void clamped_choice(int n, const int *flow, const int *x, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} borders left out `x`; chosen index
  for (int i = 0; i < n; i++) {
    int from = flow[i] > 0 ? i - 2 : i + 1;
    y[i] = x[from < 0 ? 0 : from < n ? from : n - 1];
  }
}

TRIAL {
  rotate(n, between(0, n), ARRAY(int, n), ARRAY(int, n), ARRAY(int, n));
  unwrap(n, between(0, n), ARRAY(int, n), ARRAY(int, n));
  int length = between(60, n + 70);
  periodic(n, length, ARRAY(int, length), ARRAY(int, n));
  mix_in(n, (size_t)between(-300, 300), between(0, 3) ? 255 : between(0, 255), ARRAY(int, 256), ARRAY(int, n));
  clamped_choice(n, ARRAY(int, n), ARRAY(int, n), ARRAY(int, n));
}
