// Subscripts whose products overflow 64 or 128 bits neither crash the dependence test nor fool it.
// REQUIRES: avx2
// RUN: env LANEJAM='force;jam=4' %compare %avx2 %s | FileCheck %s --implicit-check-not='internal error'
#include "harness.h"

#define HUGE (1ul << 62)

// With a stride of 2^62 + 1, rows wrap around to be 4 bytes apart, and so depend on one another.
void wrapping_stride(unsigned long m, unsigned long n, unsigned long stride, char *base) {
  // CHECK: :[[@LINE+1]]:{{.*}} remark:
  for (unsigned long i = 0; i < m; i++)
    for (unsigned long j = 0; j < n; j++) {
      unsigned *cell = (unsigned *)(base + 4 * (i * stride + j));
      *cell = *cell * 3 + i;
    }
}

void wrapping_constant(unsigned long m, unsigned long n, char *base) {
  // CHECK: :[[@LINE+1]]:{{.*}} remark:
  for (unsigned long i = 0; i < m; i++)
    for (unsigned long j = 0; j < n; j++) {
      unsigned *cell = (unsigned *)(base + 4 * (i * (HUGE + 1) + j));
      *cell = *cell * 3 + i;
    }
}

// These are never called: no array is that large.
void huge_rows(long m, long n, char *a) {
  // CHECK: :[[@LINE+1]]:{{.*}} left as it is
  for (long i = 1; i < m; i++)
    for (long j = 0; j < n; j++) a[i * (long)(HUGE - 1) + j] = a[(i - 1) * (long)(HUGE - 1) + j + 1] + 1;
}

void huge_products(long m, long n, long s, char *a) {
  // CHECK: :[[@LINE+1]]:{{.*}} left as it is
  for (long i = 0; i < m; i++)
    for (long j = 0; j < n; j++)
      a[(i * (INT64_MAX - 2) + j) * (s * (INT64_MAX - 4) + INT64_MAX)] += a[j + INT64_MAX / 2];
}

TRIAL {
  wrapping_stride(9, n, HUGE + 1, (char *)ARRAY(unsigned, n + 9));
  wrapping_stride(9, n, HUGE + n, (char *)ARRAY(unsigned, 9 * n));
  wrapping_constant(9, n, (char *)ARRAY(unsigned, n + 9));
}
