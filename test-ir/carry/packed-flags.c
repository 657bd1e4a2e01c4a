// Words with one bit for each of consecutive elements.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=4' %compare %avx2 -O3 %s | FileCheck %s
// RUN: env LANEJAM='force;width=16' %compare %avx2 -O3 %s | FileCheck %s
// RUN: env LANEJAM='force;width=64' %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

void first_on_top(long n, const uint8_t *on, uint8_t *bits) {
  // CHECK: :[[@LINE+1]]:{{.*}} flags packed into bits
  for (long i = 0; i < n; i++) {
    uint8_t word = 0;
    for (int k = 0; k < 8; k++) word = word << 1 | (*on++ != 0);
    bits[i] = word;
  }
}

void compared(long n, const double *x, const float *y, uint16_t *bits) {
  // CHECK: :[[@LINE+1]]:{{.*}} flags packed into bits
  for (long i = 0; i < n; i++) {
    unsigned word = 0;
    for (int k = 0; k < 16; k++)
      if (x[16 * i + k] < y[16 * i + k]) word |= 0x8000u >> k;
    bits[i] = word;
  }
}

void signs(long n, const int16_t *x, uint8_t *bits) {
  // CHECK: :[[@LINE+1]]:{{.*}} flags packed into bits
  for (long i = 0; i < n; i++) {
    int word = 0;
    for (int k = 0; k < 8; k++) word += (x[8 * i + k] < 0) << k;
    bits[i] = word;
  }
}

// Its bytes need not be 0 or 1.
void untested(long n, const uint8_t *on, uint8_t *bits) {
  // CHECK: :[[@LINE+1]]:{{.*}} flags packed into bits
  for (long i = 0; i < n; i++) {
    uint8_t word = 0;
    for (int k = 0; k < 8; k++) word |= on[8 * i + k] << k;
    bits[i] = word;
  }
}

void or_into_words(long n, const float *x, uint64_t *bits) {
  // CHECK: :[[@LINE+1]]:{{.*}} flags packed into bits
  for (long i = 0; i < n; i++) bits[i / 64] |= (uint64_t)(x[i] > 0) << i % 64;
}

void set_or_clear(size_t n, size_t first, const int *x, uint8_t *bits) {
  // CHECK: :[[@LINE+1]]:{{.*}} flags packed into bits
  for (size_t i = 0, at = first; i < n; i++, at++) {
    if (x[i]) bits[at >> 3] |= 1 << (at & 7);
    else bits[at >> 3] &= ~(1 << (at & 7));
  }
}

void toggle_from_the_top(int n, const int16_t *x, uint8_t *bits) {
  // CHECK: :[[@LINE+1]]:{{.*}} flags packed into bits
  for (int i = 0; i < n; i++)
    if (x[i] > 3) bits[i / 8] ^= 128 >> i % 8;
}

void in_steps_of_eight(int n, const float *x, uint8_t *bits) {
  // CHECK: :[[@LINE+1]]:{{.*}} flags packed into bits
  for (int i = 0; i + 8 <= n; i += 8) {
    uint8_t word = 0;
    for (int k = 0; k < 8; k++)
      if (x[i + k] == x[i + k]) word |= 1 << k;
    bits[i / 8] = word;
  }
}

void untested_one_by_one(long n, const uint8_t *on, uint8_t *bits) {
  // CHECK: :[[@LINE+1]]:{{.*}} flags packed into bits
  for (long i = 0; i < n; i++) bits[i / 8] |= on[i] << i % 8;
}

void shuffled(long n, const uint8_t *on, uint8_t *bits) {
  // CHECK-NOT: flags packed into bits
  for (long i = 0; i < n; i++) {
    uint8_t word = 0;
    for (int k = 0; k < 8; k++) word |= (on[8 * i + k] != 0) << (k ^ 1);
    bits[i] = word;
  }
}

TRIAL {
  first_on_top(n, ARRAY(uint8_t, 8 * n), ARRAY(uint8_t, n));
  compared(n, ARRAY(double, 16 * n), special_floats(16 * n), ARRAY(uint16_t, n));
  signs(n, ARRAY(int16_t, 8 * n), ARRAY(uint8_t, n));
  uint8_t *bools = ARRAY(uint8_t, 8 * n);
  for (int i = 0; i < 8 * n; i++) bools[i] &= i % 1000 == 700 ? 0xff : 1;
  untested(n, bools, ARRAY(uint8_t, n));
  or_into_words(n, ARRAY(float, n), ARRAY(uint64_t, (n + 63) / 64));
  set_or_clear(n, between(0, 2) * 4, ARRAY(int, n), ARRAY(uint8_t, (n + 15) / 8));
  toggle_from_the_top(n, ARRAY(int16_t, n), ARRAY(uint8_t, (n + 7) / 8));
  in_steps_of_eight(n, special_floats(n), ARRAY(uint8_t, n / 8));
  untested_one_by_one(8 * n, bools, ARRAY(uint8_t, n));
  shuffled(n, ARRAY(uint8_t, 8 * n), ARRAY(uint8_t, n));
}
