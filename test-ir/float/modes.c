// A rounding mode, flush-to-zero or unmasked exceptions that the program sets at run time change no result.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 %s | FileCheck %s
// RUN: env LANEJAM=force %asm %avx2 %s | FileCheck %s --check-prefix=ASM
#include "flags.h"
#include <math.h>
#include <xmmintrin.h>

// This plan only copies floats, so it does not ask.
// ASM-LABEL: copies.lanejam:
// ASM-NOT: stmxcsr
// ASM: .Lfunc_end
void copies(int n, const int *marks, const float *x, float *y) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`
  for (int i = 0; i < n; i++) {
    if (marks[i] > 0) held = x[i];
    y[i] = held;
  }
}

void holds(int n, const float *x, float *y) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`
  for (int i = 0; i < n; i++) {
    if (x[i] != 0) held = x[i];
    y[i] = held;
  }
}

void scales(int n, const float *x, float *y) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`
  for (int i = 0; i < n; i++) {
    if (x[i] != 0) held = 1 / x[i];
    y[i] = held * 0.3f;
  }
}

// ASM-LABEL: rounds.lanejam:
// ASM: stmxcsr
void rounds(int n, const float *x, float *y) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`
  for (int i = 0; i < n; i++) {
    if (x[i] != 0) held = x[i];
    y[i] = roundf(held + 0.5f);
  }
}

// LLVM makes `held + x[i] / -0.7f` of this in some copies of the loop.
void subtracts(int n, const float *x, float *y) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`
  for (int i = 0; i < n; i++) {
    if (x[i] != 0) held = x[i];
    y[i] = held - x[i] / 0.7f;
  }
}

void converts(int n, const unsigned *x, float *y) {
  unsigned sum = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} prefix sum `sum`
  for (int i = 0; i < n; i++) y[i] = sum += x[i];
}

void running_minimum(int n, const float *x, float *y) {
  float least = 1;
  // CHECK: :[[@LINE+1]]:{{.*}} running extreme `least`
  for (int i = 0; i < n; i++) y[i] = least = x[i] <= least ? x[i] : least;
}

int first_large_square(int n, const float *x) {
  // CHECK: :[[@LINE+1]]:{{.*}} vectorized
  for (int i = 0; i < n; i++)
    if (x[i] * x[i] > 1e9f) return i;
  return -1;
}

enum { USUAL = 0x1f80, FLUSH = 0x8040, DOWN = 0x2000, UP = 0x4000 };
enum { TRAPS = _MM_MASK_INVALID | _MM_MASK_DIV_ZERO | _MM_MASK_OVERFLOW | _MM_MASK_UNDERFLOW };

#define IN_MODE(mode, call) (_mm_setcsr(mode), call, _mm_setcsr(USUAL))

TRIAL {
  float *x = ARRAY(float, n), *denormals = ARRAY(float, n), *ends = ARRAY(float, n);
  for (int i = 0; i < n; i++) denormals[i] *= 1e-42f;
  int *marks = ARRAY(int, n);
  static const int modes[] = {USUAL, USUAL | FLUSH, USUAL | DOWN, USUAL | UP};
  for (int at = 0; at < 4; at++) {
    float *y = ARRAY(float, 7 * n);
    unsigned *integers = ARRAY(unsigned, n);
    IN_MODE(modes[at], scales(n, x, y));
    IN_MODE(modes[at], rounds(n, x, y + n));
    IN_MODE(modes[at], converts(n, integers, y + 2 * n));
    IN_MODE(modes[at], running_minimum(n, denormals, y + 3 * n));
    IN_MODE(modes[at], subtracts(n, x, y + 4 * n));
    IN_MODE(modes[at], holds(n, denormals, y + 5 * n));
    IN_MODE(modes[at], copies(n, marks, denormals, y + 6 * n));
  }

  int exit = between(0, n), found;
  for (int i = exit; i < n; i++) ends[i] = i == exit ? 1e6f : 1e-30f;
  float *y = ARRAY(float, n);
  IN_MODE(USUAL & ~TRAPS, scales(n, x, y));
  IN_MODE(USUAL & ~TRAPS, found = first_large_square(n, ends));
  OBSERVE(found);
}
