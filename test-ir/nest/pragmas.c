// Jam pragmas override cost but not legality, and LLVM does not go on to warn about those that were met.
// REQUIRES: avx2
// RUN: %compare %avx2 %s | FileCheck %s --implicit-check-not=warning
// RUN: %remarks %avx2 -DILLEGAL %s 2>&1 | FileCheck %s --check-prefix=ILLEGAL
#include "harness.h"

void with_factor(long m, long n, const float *a, float *y) {
  // CHECK: :[[@LINE+2]]:{{.*}} unrolled and jammed by 5:
#pragma unroll_and_jam(5)
  for (long j = 0; j < m; j++)
    for (long i = 0; i < n; i++) y[i] += a[j * n + i];
}

// The copies share nothing, so only the pragma makes this worth a jam.
void without_factor(long m, long n, const float *a, float *y) {
  // CHECK: :[[@LINE+2]]:{{.*}} unrolled and jammed by
#pragma unroll_and_jam
  for (long j = 0; j < m; j++)
    for (long i = 0; i < n; i++) y[j * n + i] = a[j * n + i] + 1;
}

void forbidden(long m, long n, const float *a, float *y) {
  // CHECK: :[[@LINE+2]]:{{.*}} left as it is: a pragma forbids
#pragma nounroll_and_jam
  for (long j = 0; j < m; j++)
    for (long i = 0; i < n; i++) y[i] += a[j * n + i];
}

void no_vectors(long m, long n, const float *a, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} left as it is: a pragma forbids
  for (long j = 0; j < m; j++)
#pragma clang loop vectorize(disable)
    for (long i = 0; i < n; i++) y[i] += a[j * n + i];
}

#ifdef ILLEGAL
void illegal(long m, long n, float *a) {
  // ILLEGAL: :[[@LINE+2]]:{{.*}} left as it is: jamming by 4 reverses a dependence on `a`; the limit is 2
#pragma unroll_and_jam(4)
  for (long i = 2; i < m; i++)
    for (long j = 0; j < n - 1; j++) a[i * n + j] = a[(i - 2) * n + j + 1] + 1;
}
#endif

TRIAL {
  int m = between(0, 20);
  with_factor(m, n, ARRAY(float, m * n), ARRAY(float, n));
  without_factor(m, n, ARRAY(float, m * n), ARRAY(float, m * n));
  forbidden(m, n, ARRAY(float, m * n), ARRAY(float, n));
  no_vectors(m, n, ARRAY(float, m * n), ARRAY(float, n));
}
