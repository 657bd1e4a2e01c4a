// Loops that store, or call, in some of their branches.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=8' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 %s | FileCheck %s
#include <errno.h>
#include <math.h>

#include "harness.h"

void either_array(int n, const float *x, float *gain, float *loss, float *net) {
  // CHECK: :[[@LINE+1]]:{{.*}} stores in several branches
  for (int i = 0; i < n; i++) {
    if (x[i] > 0) gain[i] += x[i];
    else loss[i] -= x[i];
    net[i] = gain[i] - loss[i];
  }
}

void may_store_ahead(int n, const int *x, int *a, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} previous element `a`
  for (int i = 0; i < n; i++) {
    if (x[i] > 0) a[i + 1] = 3 * x[i];
    else y[i] = a[i] + 1;
  }
}

void may_call(int n, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} call in each lane `logf`
  for (int i = 0; i < n; i++) y[i] = x[i] > -2 ? x[i] + 1 : logf(x[i] + 5);
}

void limited(int n, const float *a, const float *b, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} divisions skipped
  for (int i = 0; i < n; i++) {
    float left = a[i], right = b[i];
    y[i] = left * right > 0 ? 1 / (left + 1 / right) : left;
  }
}

// A NaN replaces the least so far.
float least_of_two(int n, const float *a, const float *b) {
  float least = 100;
  // CHECK: :[[@LINE+1]]:{{.*}} final extreme
  for (int i = 0; i < n; i++) {
    least = least < a[i] ? least : a[i];
    least = least < b[i] ? least : b[i];
  }
  return least;
}

int notes_overflow(int n, const int *x, int *y) {
  int any = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} overflow test
  for (int i = 0; i < n; i++) any |= __builtin_add_overflow(x[i], 0x7ffffffa, &y[i]);
  return any;
}

int total_may_wrap(int n, const int *x, int total) {
  int any = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} total with room
  for (int i = 0; i < n; i++) any |= __builtin_add_overflow(total, x[i], &total);
  return any ? ~total : total;
}

unsigned total_saturates(int n, const unsigned *x, unsigned total) {
  // CHECK: :[[@LINE+1]]:{{.*}} total with room
  for (int i = 0; i < n; i++) total = __builtin_elementwise_add_sat(total, x[i] & 0x8000ff);
  return total;
}

void index_below(int n, const float *flow, const float *q, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} chosen index
  for (int i = 1; i < n + 1; i++) y[i] = q[flow[i] >= 0 ? i - 1 : i + 2];
}

TRIAL {
  either_array(n, ARRAY(float, n), ARRAY(float, n), ARRAY(float, n), ARRAY(float, n));
  may_store_ahead(n, ARRAY(int, n), ARRAY(int, n + 1), ARRAY(int, n));
  int *shared = ARRAY(int, n + 2);
  may_store_ahead(n, ARRAY(int, n), shared, shared + between(0, 2));
  limited(n, ARRAY(float, n), ARRAY(float, n), ARRAY(float, n));
  OBSERVE(least_of_two(n, ARRAY(float, n), ARRAY(float, n)));
  OBSERVE(least_of_two(n, special_floats(n), ARRAY(float, n)));
  OBSERVE(least_of_two(n, ARRAY(float, n), special_floats(n)));
  errno = 0;
  may_call(n, ARRAY(float, n), ARRAY(float, n));
  OBSERVE(errno);
  OBSERVE(notes_overflow(n, ARRAY(int, n), ARRAY(int, n)));
  OBSERVE(total_may_wrap(n, ARRAY(int, n), between(0, 1) ? 0x7ffffff0 : 5));
  OBSERVE(total_saturates(n, ARRAY(unsigned, n), between(0, 1) ? 0xff000000 : 5));
  index_below(n, ARRAY(float, n + 1), ARRAY(float, n + 3), ARRAY(float, n + 1));
}
