// After very wide steps, a second vector loop runs most of what is left.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=64' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 %s | FileCheck %s
// RUN: env LANEJAM='force;width=64' %ir %avx2 %s | FileCheck --check-prefix=IR %s
#include "harness.h"

// The factor for steps of eight is 31 to the eighth.
// IR-LABEL: define {{.*}} @hash.lanejam
// IR: mul <8 x i32> {{.*}} splat (i32 -1807454463)
unsigned hash(int n, const uint8_t *text) {
  unsigned code = 7;
  // CHECK: :[[@LINE+1]]:{{.*}} linear recurrence
  for (int i = 0; i < n; i++) code = code * 31 + text[i];
  return code;
}

int quoted(int n, const int8_t *text, int8_t *out) {
  int is_inside = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} one-bit state
  for (int i = 0; i < n; i++) is_inside ^= text[i] > 0, out[i] = is_inside;
  return is_inside;
}

void set_bits(size_t n, const int8_t *x, uint8_t *bits) {
  // CHECK: :[[@LINE+1]]:{{.*}} flags packed into bits
  for (size_t i = 0; i < n; i++) bits[i / 8] |= (x[i] > 0) << i % 8;
}

TRIAL {
  OBSERVE(hash(n, ARRAY(uint8_t, n)));
  int8_t *text = ARRAY(int8_t, n + 70);
  OBSERVE(quoted(n, text, text + between(0, 70)));
  set_bits(n, ARRAY(int8_t, n), ARRAY(uint8_t, (n + 7) / 8));
}
