// Divisions by a variable and conversions that saturate, which x86 has only for scalars.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=16' %compare %avx2 -fno-strict-float-cast-overflow %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 -O3 -fno-strict-float-cast-overflow %s | FileCheck %s
#include "harness.h"

#define DIVIDE(name, type)                                                                                             \
  void name(int n, const type *a, const type *b, type *out) {                                                          \
    for (int i = 0; i < n; i++) out[i] = b[i] ? a[i] / b[i] ^ a[i] % b[i] << 3 : 7;                                    \
  }

// CHECK: :[[@LINE+1]]:{{.*}} division or saturating conversion
DIVIDE(divide_ints, int)
// CHECK: :[[@LINE+1]]:{{.*}} division or saturating conversion
DIVIDE(divide_unsigned, unsigned)
// CHECK: :[[@LINE+1]]:{{.*}} division or saturating conversion
DIVIDE(divide_bytes, uint8_t)

#define CONVERT(name, from, to)                                                                                        \
  void name(int n, const float *x, from scale, to *out) {                                                              \
    for (int i = 0; i < n; i++) out[i] = (to)(x[i] * scale);                                                           \
  }

// CHECK: :[[@LINE+1]]:{{.*}} division or saturating conversion
CONVERT(to_bytes, float, uint8_t)
// CHECK: :[[@LINE+1]]:{{.*}} division or saturating conversion
CONVERT(to_words, float, int16_t)
// CHECK: :[[@LINE+1]]:{{.*}} division or saturating conversion
CONVERT(to_ints, float, int)
// CHECK: :[[@LINE+1]]:{{.*}} division or saturating conversion
CONVERT(to_unsigned, float, unsigned)
// CHECK: :[[@LINE+1]]:{{.*}} division or saturating conversion
CONVERT(doubles_to_ints, double, int)
// CHECK: :[[@LINE+1]]:{{.*}} division or saturating conversion
CONVERT(doubles_to_unsigned, double, unsigned)

TRIAL {
  int *large = ARRAY(int, n);
  for (int i = 0; i < n; i++) large[i] = between(-32767, 32767) * between(0, 65535);
  divide_ints(n, large, ARRAY(int, n), ARRAY(int, n));
  divide_unsigned(n, (unsigned *)large, ARRAY(unsigned, n), ARRAY(unsigned, n));
  divide_bytes(n, ARRAY(uint8_t, n), ARRAY(uint8_t, n), ARRAY(uint8_t, n));
  float scale = 1u << between(0, 31);
  to_bytes(n, special_floats(n), scale, ARRAY(uint8_t, n));
  to_words(n, special_floats(n), scale, ARRAY(int16_t, n));
  to_ints(n, special_floats(n), scale, ARRAY(int, n));
  to_unsigned(n, special_floats(n), scale, ARRAY(unsigned, n));
  doubles_to_ints(n, special_floats(n), scale, ARRAY(int, n));
  doubles_to_unsigned(n, special_floats(n), scale, ARRAY(unsigned, n));
}
