// The ways in which real code spells its state, indexes and data.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=16' %compare %avx2 -fwrapv %s | FileCheck %s
// RUN: env LANEJAM='force;width=16' %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"
#include <errno.h>
#include <math.h>

void state_in_memory(int n, int *state, const int *x, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} state in memory
  for (int i = 0; i < n; i++) {
    if (x[i]) *state = x[i];
    y[i] = *state + 1;
  }
}

void strided(long n, long stride, const float *x, float *y) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} unit stride assumed
  for (long i = 0; i < n; i++) y[i * stride] = held = x[i * stride] > 0 ? x[i * stride] : held;
}

void validity_bitmap(size_t n, const uint8_t *valid, const int *x, int *y) {
  int held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} bitmap `valid`
  for (size_t i = 0; i < n; i++) {
    if (valid[i >> 3] >> (i & 7) & 1) held = x[i];
    y[i] = held;
  }
}

struct Sample {
  int valid, value;
};

void array_of_structs(unsigned first, unsigned end, const struct Sample *samples, int *y) {
  int held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`
  for (unsigned i = first; i != end; i++) y[i] = held = samples[i].valid ? samples[i].value : held;
}

void sets_errno(int n, const double *x, double *y) {
  double held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`
  for (int i = 0; i < n; i++) {
    if (x[i] != 0) held = sqrt(x[i] + 14);
    y[i] = held;
  }
}

TRIAL {
  int *y = ARRAY(int, n + 1);
  state_in_memory(n, ARRAY(int, 1), ARRAY(int, n), y);
  state_in_memory(n, &y[n / 2], ARRAY(int, n), y);
  for (int stride = 0; stride < 3; stride++) strided(n, stride, ARRAY(float, 2 * n), ARRAY(float, 2 * n));
  validity_bitmap(n, ARRAY(uint8_t, (n + 7) / 8), ARRAY(int, n), ARRAY(int, n));
  array_of_structs(n / 8, n, (struct Sample *)ARRAY(int, 2 * n), ARRAY(int, n));
  double *x = ARRAY(double, n), *roots = ARRAY(double, n);
  errno = 0;
  sets_errno(n, x, roots);
  OBSERVE(errno);
}
