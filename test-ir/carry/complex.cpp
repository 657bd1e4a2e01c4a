// Products of complex numbers, whose helper for infinities is left to scalar code.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=8' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=16' %compare %avx512 -O3 %s | FileCheck %s
#include <cmath>
#include <complex>
extern "C" {
#include "harness.h"
}

using Single = std::complex<float>;
using Double = std::complex<double>;

void butterflies(int n, Single *a, Single *b, const Single *w) {
  // CHECK: :[[@LINE+1]]:{{.*}} complex product; small records
  for (int i = 0; i < n; i++) {
    Single turned = w[i] * b[i], kept = a[i];
    a[i] = kept + turned;
    b[i] = kept - turned;
  }
}

void two_products(int n, Double scale, const Double *x, const Double *w, Double *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} complex product
  for (int i = 0; i < n; i++) y[i] += scale * x[i] * std::conj(w[i]);
}

void filter(long n, long taps, const Double *x, const Double *h, Double *__restrict y) {
  // CHECK: :[[@LINE+1]]:{{.*}} lanes
  for (long i = 0; i < n; i++) {
    Double sum = 0;
    for (long j = 0; j < taps; j++) sum += x[i + j] * h[j];
    y[i] = sum;
  }
}

void filter_in_c(long n, long taps, const float _Complex *x, const float _Complex *h, float _Complex *__restrict y) {
  // CHECK: :[[@LINE+1]]:{{.*}} lanes
  for (long i = 0; i < n; i++) {
    float _Complex sum = 0;
    for (long j = 0; j < taps; j++) sum += x[i + j] * h[j];
    y[i] = sum;
  }
}

// Times an infinity in both parts, a number with a zero part gives NaNs that the helper mends.
template <class Part> std::complex<Part> *with_infinity(int n) {
  Part *parts = ARRAY(Part, 2 * n);
  if (n > 0 && n % 3 == 0) {
    int at = between(0, n - 1);
    parts[2 * at] = parts[2 * at + 1] = INFINITY;
  }
  return reinterpret_cast<std::complex<Part> *>(parts);
}

TRIAL {
  Single *a = (Single *)ARRAY(float, 2 * n);
  butterflies(n, a, with_infinity<float>(n), (Single *)ARRAY(float, 2 * n));
  filter(n, 3, with_infinity<double>(n + 2), (Double *)ARRAY(double, 6), (Double *)ARRAY(double, 2 * n));
  filter_in_c(n, 3, (float _Complex *)with_infinity<float>(n + 2), (float _Complex *)ARRAY(float, 6),
              (float _Complex *)ARRAY(float, 2 * n));
  butterflies(n / 2, a, a + n / 2, (Single *)ARRAY(float, n));
  two_products(n, {2, 0}, with_infinity<double>(n), (Double *)ARRAY(double, 2 * n), (Double *)ARRAY(double, 2 * n));
}
