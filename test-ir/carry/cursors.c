// Compress and expand. The dense arrays have no room beyond the last element that the source touches.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=16' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 %s | FileCheck %s
#include "harness.h"

int keep_positive(int n, const float *x, float *out) {
  int kept = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} compress `out`
  for (int i = 0; i < n; i++)
    if (x[i] > 0) out[kept++] = x[i];
  return kept;
}

uint8_t *in_place_by_pointer(uint8_t *text, uint8_t *end) {
  uint8_t *to = text;
  // CHECK: :[[@LINE+1]]:{{.*}} compress
  for (; text != end; text++)
    if (*text) *to++ = *text;
  return to;
}

void two_widths_and_the_count(int n, const float *x, int16_t *restrict where, double *restrict what) {
  long kept = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} compress `where`; compress `what`
  for (int i = 0; i < n; i++)
    if (x[i] > 0) where[kept] = i - kept, what[kept++] = x[i];
}

int always_stores(int n, const float *x, int *out) {
  int kept = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} compress `out`
  for (int i = 0; i < n; i++) out[kept] = i, kept += x[i] > 0;
  return kept;
}

struct Pair {
  int key, value;
};

void small_structs(int n, const float *x, const struct Pair *pairs, struct Pair *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} compress
  for (int i = 0; i < n; i++)
    if (x[i] > 0) *out++ = pairs[i];
}

int escapes(int n, const float *x, const int8_t *text, int8_t *out) {
  int written = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} compress `out`
  for (int i = 0; i < n; i++) {
    int8_t letter = text[i];
    if (x[i] > 0) out[written++] = '%';
    out[written++] = letter;
  }
  return written;
}

void expand(int n, const float *x, const int *dense, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} expand `dense`
  for (int i = 0, next = 0; i < n; i++) y[i] = x[i] > 0 ? dense[next++] : -1;
}

void expand_backwards(int n, const float *x, const int16_t *dense_end, const int *more_end, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} expand {{.*}} expand
  for (int i = n - 1; i >= 0; i--) y[i] = x[i] > 0 ? *--dense_end + *--more_end : -1;
}

void merge(int n, const float *x, const int *first, const int *second, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} cursor `first`; cursor `second`; expand
  for (int i = 0; i < n; i++) y[i] = x[i] > 0 ? *first++ : *second++;
}

void partition_to_both_ends(long n, const float *x, float *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} compress `out`
  for (long i = 0, low = 0, high = n; i < n; i++)
    if (x[i] > 0) out[low++] = x[i];
    else out[--high] = x[i];
}

size_t peaks(size_t n, const float *x, int *out) {
  size_t found = 0;
  // `i` trails the counter that is tested, and is no carried value.
  // CHECK: :[[@LINE+1]]:{{.*}} width {{[0-9]+}}: cursor `found`; compress `out`
  for (size_t i = 1; i + 1 < n; i++)
    if (x[i] > 1 && x[i] > x[i - 1] && x[i] >= x[i + 1]) out[found++] = i;
  return found;
}

#define LAST_OF_RUNS(name, type)                                                                                       \
  long name(int n, const float *x, const type *values, type *out) {                                                    \
    long run = 0;                                                                                                      \
    for (int i = 0; i < n; i++) run += x[i] > 0, out[run] = values[i];                                                 \
    return run;                                                                                                        \
  }

// CHECK: :[[@LINE+1]]:{{.*}} compress `out`
LAST_OF_RUNS(last_bytes, int8_t)
// CHECK: :[[@LINE+1]]:{{.*}} compress `out`
LAST_OF_RUNS(last_doubles, double)

TRIAL {
  float *x = ARRAY(float, n);
  int kept = 0;
  for (int i = 0; i < n; i++) kept += x[i] > 0;
  OBSERVE(keep_positive(n, x, ARRAY(float, kept)));
  uint8_t *text = ARRAY(uint8_t, n);
  OBSERVE(in_place_by_pointer(text, text + n) - text);
  two_widths_and_the_count(n, x, ARRAY(int16_t, kept), ARRAY(double, kept));
  OBSERVE(always_stores(n, x, ARRAY(int, kept + (n && x[n - 1] <= 0))));
  small_structs(n, x, (struct Pair *)ARRAY(int, 2 * n), (struct Pair *)ARRAY(int, 2 * kept));
  OBSERVE(escapes(n, x, ARRAY(int8_t, n), ARRAY(int8_t, n + kept)));
  expand(n, x, ARRAY(int, kept), ARRAY(int, n));
  expand_backwards(n, x, ARRAY(int16_t, kept) + kept, ARRAY(int, kept) + kept, ARRAY(int, n));
  merge(n, x, ARRAY(int, kept), ARRAY(int, n - kept), ARRAY(int, n));
  partition_to_both_ends(n, x, ARRAY(float, n));
  OBSERVE(peaks(n, x, ARRAY(int, n)));
  // The first element does not exist unless it is stored.
  int skipped = n && x[0] > 0;
  OBSERVE(last_bytes(n, x, ARRAY(int8_t, n), ARRAY(int8_t, kept + 1 - skipped) - skipped));
  OBSERVE(last_doubles(n, x, ARRAY(double, n), ARRAY(double, kept + 1)));
}
