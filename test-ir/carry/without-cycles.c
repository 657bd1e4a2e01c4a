// Loops that carry nothing special, but that LLVM leaves scalar or gathers.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=8' %compare %avx2 %s | FileCheck %s --check-prefixes=CHECK,AVX2
// RUN: env LANEJAM='force;width=32' %compare %avx512 %s | FileCheck %s
#include "harness.h"

void reads_ahead(long n, int *a, int *b) {
  // CHECK: :[[@LINE+1]]:{{.*}} accesses reordered `a`
  for (long i = 0; i < n; i++) a[i] = b[i] * 3, b[i] = a[i + 2] + 1;
}

void overwrites(long n, int *a, int *b) {
  // CHECK: :[[@LINE+1]]:{{.*}} accesses reordered `a`
  for (long i = 0; i < n; i++) a[i] = b[i] + 1, b[i] *= 3, a[i + 1] = b[i] - 5;
}

void crosses(long n, int *a, const int *b) {
  // CHECK: :[[@LINE+1]]:{{.*}} accesses that cross `a`
  for (long i = 0; i < n; i++) a[i] = a[n - 1 - i] + b[i];
}

void runs_over(long n, int *a, const int *b) {
  // CHECK: :[[@LINE+1]]:{{.*}} accesses that cross `a`
  for (long i = 0; i < n; i++) a[i] = a[70] + b[i];
}

void stores_first(long n, int *restrict a, int *restrict b) {
  int held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} accesses reordered `a`
  for (long i = 0; i < n; i++) a[i] = held * 3, held = b[i] + 1, b[i] = a[i] - 2;
}

void wraps_round(int n, const int *x, int *y) {
  int left = n - 1, far = n / 2;
  // CHECK: :[[@LINE+1]]:{{.*}} first iterations peeled
  for (int i = 0; i < n; i++) y[i] = x[i] + 2 * x[left] + 3 * x[far], far = left, left = i;
}

void clamped(int n, const int *x, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} borders left out `x`
  for (int i = 0; i < n; i++) y[i] = x[i < 2 ? 0 : i - 2] - 3 * x[i == n - 1 ? 0 : i + 1];
}

void upwind(int n, const int *flow, const float *q, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} chosen index
  for (int i = 0; i < n; i++) y[i] = q[flow[i] > 0 ? i : flow[i] < -3 ? i + 2 : i + 1];
}

void overlay(int n, const uint8_t *sprite, uint8_t *screen) {
  // AVX2: :[[@LINE+1]]:{{.*}} conditional narrow access `screen`
  for (int i = 0; i < n; i++)
    if (sprite[i]) screen[i] = sprite[i];
}

struct Text {
  char *bytes;
  long length;
};

void flips_case(struct Text *text) {
  // CHECK: :[[@LINE+1]]:{{.*}} bound or pointer in memory
  for (long i = 0; i < text->length; i++) text->bytes[i] ^= 32;
}

TRIAL {
  int *shared = ARRAY(int, n + 3);
  reads_ahead(n, ARRAY(int, n + 2), ARRAY(int, n));
  overwrites(n, ARRAY(int, n + 1), ARRAY(int, n));
  overwrites(n, shared + 1, shared + between(0, 3));
  crosses(n, ARRAY(int, n), ARRAY(int, n));
  runs_over(n, ARRAY(int, n + 71), ARRAY(int, n));
  stores_first(n, ARRAY(int, n), ARRAY(int, n));
  wraps_round(n, ARRAY(int, n), ARRAY(int, n));
  clamped(n, ARRAY(int, n), ARRAY(int, n));
  upwind(n, ARRAY(int, n), ARRAY(float, n + 2), ARRAY(float, n));
  overlay(n, ARRAY(uint8_t, n), ARRAY(uint8_t, n));
  flips_case(&(struct Text){ARRAY(char, n), n});
}
