// Under a sanitizer no byte is read that the source does not read, so it has nothing new to report.
// REQUIRES: sanitizers, avx2
// DEFINE: %{compare} = env LANEJAM=force ASAN_OPTIONS=detect_leaks=0 %compare %avx2 %s -fno-sanitize-recover=all
// RUN: %{compare} -fsanitize=address | FileCheck %s
// RUN: %{compare} -fsanitize=memory | FileCheck %s
// RUN: %{compare} -fsanitize=thread | FileCheck %s
// Its checks are exits and calls, so that fewer loops are transformed.
// RUN: %{compare} -fsanitize=undefined | FileCheck %s --check-prefix=UNDEFINED
// UNDEFINED: remark: vectorized
#include <pthread.h>
#include <stdlib.h>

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

void hold_where_valid(int n, const int8_t *valid, const int *x, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} remark: vectorized
  for (int i = 0, held = 0; i < n; i++) {
    int next = x[i];
    if (valid[i] && next > held) y[i] = held = next;
  }
}

struct Gaps {
  int n, *y;
  const int8_t *valid;
};

__attribute__((optnone, noinline)) void *fill_gaps(void *argument) {
  struct Gaps *gaps = argument;
  for (int i = 0; i < gaps->n; i++)
    if (!gaps->valid[i]) gaps->y[i] = -1;
  return NULL;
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

  // What the loop skips is uninitialized in its input, and another thread's in its output.
  int *partial = malloc(n * sizeof(int));
  for (int i = 0; i < n; i++)
    if (x[i]) partial[i] = i + x[i];
  struct Gaps gaps = {n, ARRAY(int, n), x};
  pthread_t other;
  pthread_create(&other, NULL, fill_gaps, &gaps);
  hold_where_valid(n, x, partial, gaps.y);
  pthread_join(other, NULL);
  free(partial);
}
