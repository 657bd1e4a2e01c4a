// Under AddressSanitizer no byte is read that the source does not read, so it has nothing new to report.
// REQUIRES: asan, avx2
// RUN: env LANEJAM=force ASAN_OPTIONS=detect_leaks=0 %compare %avx2 -fsanitize=address %s | FileCheck %s
#include "harness.h"

void conditional_bytes(int n, int half, const int8_t *x, const int8_t *source, int8_t *y) {
  int8_t held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} remark: vectorized
  for (int i = 0; i < n; i++) y[i] = held = x[i] && i < half ? source[i] : held;
}

void expand_bytes(int n, const int8_t *x, const int8_t *dense, int8_t *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} remark:
  for (int i = 0; i < n; i++) y[i] = x[i] ? *dense++ : 0;
}

void compress(int n, const int8_t *x, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} remark: vectorized
  for (int i = 0; i < n; i++)
    if (x[i]) *y++ = i;
}

void until_sentinel(const int *x, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} remark:
  for (int i = 0, held = 0; x[i] != 1000; i++) y[i] = held = x[i] ? x[i] : held;
}

void row_sums(int m, int n, const float *a, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} remark: {{outer loop vectorized|unrolled and jammed}}
  for (int i = 0; i < m; i++) {
    float sum = 0;
    for (int j = 0; j < n; j++) sum += a[i * n + j];
    y[i] = sum;
  }
}

TRIAL {
  int8_t *x = ARRAY(int8_t, n);
  int kept = 0, *text = ARRAY(int, n + 1), columns = between(0, 13);
  for (int i = 0; i < n; i++) kept += x[i] != 0;
  text[n] = 1000;
  conditional_bytes(n, n / 2, x, ARRAY(int8_t, n / 2), ARRAY(int8_t, n));
  expand_bytes(n, x, ARRAY(int8_t, kept), ARRAY(int8_t, n));
  compress(n, x, ARRAY(int, kept));
  until_sentinel(text, ARRAY(int, n));
  row_sums(n, columns, ARRAY(float, n * columns), ARRAY(float, n));
}
