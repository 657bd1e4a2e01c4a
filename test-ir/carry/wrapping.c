// Indexes that wrap round: the pixels of an image in one loop, and a ring buffer.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=8' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=16' %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

void add_row_numbers(unsigned width, unsigned height, long pitch, const int *in, int *out) {
  unsigned x = 0, y = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} index that wraps
  while (y < height) {
    out[y * pitch + x] = in[y * pitch + x] + y;
    int wraps = ++x >= width;
    x = wraps ? 0 : x;
    y += wraps;
  }
}

int delay(int n, const float *in, float *out, float *ring, int length, int at) {
  // CHECK: :[[@LINE+1]]:{{.*}} index that wraps
  for (int i = 0; i < n; i++) {
    out[i] = ring[at];
    ring[at] = in[i];
    if (++at == length) at = 0;
  }
  return at;
}

void repeat_pattern(long n, long period, const int8_t *restrict pattern, int8_t *restrict out) {
  long at = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} index that wraps
  for (long i = 0; i < n; i++) {
    out[i] = pattern[at];
    if (++at >= period) at = 0;
  }
}

TRIAL {
  // The distance to this end overflows.
  repeat_pattern(n, INT64_MIN, ARRAY(int8_t, 1), ARRAY(int8_t, n));
  repeat_pattern(n, 40, ARRAY(int8_t, 40), ARRAY(int8_t, n));
  int height = between(1, 4), pitch = n + between(1, 3);
  add_row_numbers(n + 1, height, pitch, ARRAY(int, pitch * height), ARRAY(int, pitch * height));
  int length = between(1, n + 1);
  OBSERVE(delay(n, ARRAY(float, n), ARRAY(float, n), ARRAY(float, length), length, between(0, length - 1)));
}
