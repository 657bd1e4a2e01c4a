// Arithmetic with an overflow test.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=16' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=16' %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

#define TOTAL(name, type, operation)                                                                                   \
  int name(int n, type sum, const type *x, type *total) {                                                              \
    for (int i = 0; i < n; i++)                                                                                        \
      if (__builtin_##operation##_overflow(sum, x[i], &sum)) return i;                                                 \
    *total = sum;                                                                                                      \
    return -1;                                                                                                         \
  }

// CHECK: :[[@LINE+1]]:{{.*}} reduction
TOTAL(signed_total, int32_t, add)
// CHECK: :[[@LINE+1]]:{{.*}} reduction
TOTAL(signed_rest, int64_t, sub)
// CHECK: :[[@LINE+1]]:{{.*}} prefix sum
TOTAL(unsigned_total, uint16_t, add)
// CHECK: :[[@LINE+1]]:{{.*}} reduction
TOTAL(wide_unsigned_total, uint32_t, add)

#define EACH(name, type, operation)                                                                                    \
  int name(int n, type other, const type *x, type *y) {                                                                \
    for (int i = 0; i < n; i++) {                                                                                      \
      type result;                                                                                                     \
      if (__builtin_##operation##_overflow(other, x[i], &result)) return i;                                            \
      y[i] = result;                                                                                                   \
    }                                                                                                                  \
    return -1;                                                                                                         \
  }

// CHECK: :[[@LINE+1]]:{{.*}} early exit
EACH(signed_products, int32_t, mul)
// CHECK: :[[@LINE+1]]:{{.*}} early exit
EACH(unsigned_products, uint8_t, mul)
// CHECK: :[[@LINE+1]]:{{.*}} early exit
EACH(unsigned_differences, uint8_t, sub)

uint64_t tests_the_room(int n, uint64_t sum, const uint64_t *x) {
  // CHECK: :[[@LINE+1]]:{{.*}} reduction
  for (int i = 0; i < n; i++) {
    if (x[i] > UINT64_MAX - sum) return i;
    sum += x[i];
  }
  return sum;
}

#define SCALE(name, type)                                                                                              \
  int name(int n, const type *x, type *y) {                                                                            \
    for (int i = 0; i < n; i++)                                                                                        \
      if (__builtin_mul_overflow(x[i], (type)1000, &y[i])) return i;                                                   \
    return -1;                                                                                                         \
  }

// CHECK: :[[@LINE+1]]:{{.*}} early exit
SCALE(signed_scale, int64_t)
// CHECK: :[[@LINE+1]]:{{.*}} early exit
SCALE(unsigned_scale, uint64_t)

TRIAL {
  for (int sign = -1; sign <= 1; sign += 2) {
    OBSERVE(signed_total(n, sign * (INT32_MAX - between(0, 200)), ARRAY(int32_t, n), ARRAY(int32_t, 1)));
    OBSERVE(signed_rest(n, sign * (INT64_MAX - between(0, 200)), ARRAY(int64_t, n), ARRAY(int64_t, 1)));
    OBSERVE(signed_products(n, sign * (INT32_MAX / between(1, 20)), ARRAY(int32_t, n), ARRAY(int32_t, n)));
  }
  // Totals that start with room to spare, and terms of which a few are large enough to use it up.
  int32_t *terms = ARRAY(int32_t, n);
  for (int i = 0; i < n; i++) terms[i] = between(0, 40) ? between(0, 1 << 17) : between(1 << 18, 1 << 30);
  OBSERVE(signed_total(n, between(0, 1 << 30), terms, ARRAY(int32_t, 1)));
  OBSERVE(wide_unsigned_total(n, 2u * between(0, 1 << 30), (uint32_t *)terms, ARRAY(uint32_t, 1)));
  OBSERVE(signed_rest(n, 0, ARRAY(int64_t, n), ARRAY(int64_t, 1)));
  uint16_t *sizes = ARRAY(uint16_t, n);
  uint8_t *bytes = ARRAY(uint8_t, n);
  for (int i = 0; i < n; i++) sizes[i] = between(0, 400), bytes[i] = between(0, 60);
  OBSERVE(unsigned_total(n, between(0, 60000), sizes, ARRAY(uint16_t, 1)));
  OBSERVE(unsigned_products(n, between(3, 5), bytes, ARRAY(uint8_t, n)));
  OBSERVE(unsigned_differences(n, between(58, 61), bytes, ARRAY(uint8_t, n)));
  int64_t *numbers = ARRAY(int64_t, n + 1);
  for (int i = 0; i < n; i++) numbers[i] = between(0, 9);
  OBSERVE(tests_the_room(n, between(0, 1) ? 0 : UINT64_MAX - between(0, 900), (uint64_t *)numbers));
  // One number is on either side of a limit.
  const int64_t limits[] = {INT64_MIN / 1000, INT64_MAX / 1000, UINT64_MAX / 1000};
  numbers[between(0, n)] = limits[between(0, 2)] + between(-1, 1);
  OBSERVE(signed_scale(n, numbers, ARRAY(int64_t, n)));
  OBSERVE(unsigned_scale(n, (uint64_t *)numbers, ARRAY(uint64_t, n)));
}
