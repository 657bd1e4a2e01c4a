// A filter's history in a ring, however its index wraps.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;jam=3' %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

int by_remainder(int n, int taps, int length, int at, const float *x, const float *weights, float *ring, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} ring buffer unwrapped
  for (int i = 0; i < n; i++) {
    ring[at] = x[i];
    float sum = 0;
    for (int t = 0; t < taps; t++) sum += weights[t] * ring[(at + length - t) % length];
    y[i] = sum;
    at = (at + 1) % length;
  }
  return at;
}

int backwards(int n, int taps, int at, const double *x, const double *weights, double *ring, double *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} ring buffer unwrapped
  for (int i = 0; i < n; i++) {
    at = at ? at - 1 : taps - 1;
    ring[at] = x[i] / 2;
    double sum = 0;
    for (int t = 0, cell = at; t < taps; t++) {
      sum += weights[t] * ring[cell];
      if (++cell == taps) cell = 0;
    }
    y[i] = sum;
  }
  return at;
}

void by_mask(int n, int taps, unsigned mask, unsigned count, const float *x, float *ring, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} ring buffer unwrapped
  for (int i = 0; i < n; i++, count++) {
    ring[count & mask] = x[i];
    float sum = 0;
    for (int t = 0; t < taps; t++) sum = sum / 2 + ring[(count - t) & mask];
    y[i] = sum;
  }
}

void feeds_back(int n, int taps, const float *x, float *ring) {
  // CHECK: :[[@LINE+1]]:{{.*}} left as it is
  for (int i = 0, at = 0; i < n; i++) {
    float sum = x[i];
    for (int t = 0; t < taps; t++) sum = sum / 2 + ring[(at + t) % taps];
    ring[at] = sum;
    at = (at + 1) % taps;
  }
}

TRIAL {
  // Now and then the ring is too short for the taps, or the position starts outside it.
  int taps = between(1, 40), length = taps + between(0, 3), short_length = between(1, taps);
  float *x = ARRAY(float, n), *weights = ARRAY(float, taps);
  OBSERVE(by_remainder(n, taps, length, between(0, length - 1), x, weights, ARRAY(float, length), ARRAY(float, n)));
  OBSERVE(by_remainder(n, taps, length, length, x, weights, ARRAY(float, length + 1), ARRAY(float, n)));
  OBSERVE(by_remainder(n, taps, short_length, 0, x, weights, ARRAY(float, 80) + 40, ARRAY(float, n)));
  float *shared = ARRAY(float, n + length);
  OBSERVE(by_remainder(n, taps, length, 0, x, weights, shared + n, shared + between(0, 1)));

  OBSERVE(backwards(n, taps, between(0, taps), ARRAY(double, n), ARRAY(double, taps), ARRAY(double, taps),
                    ARRAY(double, n)));
  unsigned mask = between(0, 3) ? 63 : between(0, 62);
  by_mask(n, taps, mask, between(-100, 100), x, ARRAY(float, mask + 1), ARRAY(float, n));
  feeds_back(n, taps, x, ARRAY(float, taps));
}
