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
  shuffled(n, ARRAY(uint8_t, 8 * n), ARRAY(uint8_t, n));
}
