// Calls to the math library. The last one to fail decides what errno is.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=8' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 %s | FileCheck %s
#include "harness.h"
#include <errno.h>
#include <math.h>

void roots(int n, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} square root
  for (int i = 0; i < n; i++) y[i] = sqrtf(x[i]);
}

void invariant(int n, float base, float power, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} invariant call `powf`; square root
  for (int i = 0; i < n; i++) y[i] = powf(base, power) + sqrtf(x[i]);
}

void two_in_each_lane(int n, const double *x, const double *z, double *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} call in each lane `log`; call in each lane `exp`
  for (int i = 0; i < n; i++) y[i] = log(x[i]) / exp(z[i] * 40);
}

void conditional(int n, const float *x, float *y) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`{{.*}} call in each lane `logf`
  for (int i = 0; i < n; i++) {
    if (x[i] > -3) held = logf(x[i]);
    y[i] = held;
  }
}

void below_an_exit(int n, float argument, const int *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} invariant call `logf`; early exit
  for (int i = 0; i < n && x[i] < 20; i++) y[i] = logf(argument) * x[i];
}

// LLVM knows that this call cannot fail, and makes it in every iteration until the back end moves it into a branch.
void speculated(int n, const float *x, float *y) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} left as it is: it calls
  for (int i = 0; i < n; i++) y[i] = held = x[i] > 0 ? logf(x[i]) : held;
}

#define OBSERVE_ERRNO(call) errno = between(0, 1) * ERANGE, call, observe(&errno, sizeof errno)

// The sign of a computed NaN is open.
#define WITHOUT_NANS(y) for (int i = 0; i < n; i++) y[i] = y[i] == y[i] ? y[i] : 0

void cannot_fail(int n, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} call in each lane
  for (int i = 0; i < n; i++) y[i] = x[i] > 1 ? 1 + logf(x[i]) : x[i] * x[i] / 3;
}

TRIAL {
  float *y = ARRAY(float, n), *z = ARRAY(float, n), *v = ARRAY(float, n), *w = ARRAY(float, n);
  double *wide = ARRAY(double, n);
  OBSERVE_ERRNO(roots(n, ARRAY(float, n), y));
  OBSERVE_ERRNO(invariant(n, 10, between(0, 1) * 100, ARRAY(float, n), z));
  OBSERVE_ERRNO(two_in_each_lane(n, ARRAY(double, n), ARRAY(double, n), wide));
  OBSERVE_ERRNO(conditional(n, ARRAY(float, n), v));
  OBSERVE_ERRNO(below_an_exit(n, between(-1, 2), ARRAY(int, n), w));
  WITHOUT_NANS(y);
  WITHOUT_NANS(z);
  WITHOUT_NANS(v);
  WITHOUT_NANS(w);
  WITHOUT_NANS(wide);
  OBSERVE_ERRNO(cannot_fail(n, ARRAY(float, n), ARRAY(float, n)));
}
