// Hashes and generators: h = h * a + x, in integers that wrap.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=4' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=64' %compare %avx512 %s | FileCheck %s
#include "harness.h"

uint32_t by_shifts(int n, const uint8_t *s) {
  uint32_t hash = 5381;
  // CHECK: :[[@LINE+1]]:{{.*}} linear recurrence `hash`
  for (int i = 0; i < n; i++) hash = s[i] + (hash << 6) + (hash << 16) - hash;
  return hash;
}

uint64_t run_time_factor(int n, uint64_t factor, const int *x) {
  uint64_t hash = 1;
  // CHECK: :[[@LINE+1]]:{{.*}} linear recurrence `hash`
  for (int i = n - 1; i >= 0; i--) hash = (hash + x[i]) * factor;
  return hash;
}

uint16_t skipping(int n, const int8_t *s) {
  uint16_t hash = 7;
  // CHECK: :[[@LINE+1]]:{{.*}} linear recurrence `hash`
  for (int i = 0; i < n; i++)
    if (s[i] > 0) hash = hash * 33 + s[i];
  return hash;
}

void prefixes(int n, const uint8_t *s, uint32_t *before) {
  uint32_t hash = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} linear recurrence `hash`
  for (int i = 0; i < n; i++) before[i] = hash, hash = hash * 131 + s[i];
}

uint32_t noise(int n, uint32_t seed, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} linear recurrence `seed`
  for (int i = 0; i < n; i++) {
    seed = (seed * 1103515245 + 12345) & 0x7fffffff;
    y[i] = (int)(seed >> 8) * 0x1p-23f;
  }
  return seed;
}

void windows(int n, uint32_t mask, const uint8_t *s, uint32_t *codes) {
  uint32_t code = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} linear recurrence `code`
  for (int i = 0; i < n; i++) codes[i] = code = (code << 2 | (s[i] & 3)) & mask;
}

uint64_t draw_doubles(int n, uint64_t state, double *as_signed, double *as_unsigned) {
  // CHECK: :[[@LINE+1]]:{{.*}} linear recurrence
  for (int i = 0; i < n; i++) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    as_signed[i] = (int64_t)state >> (state >> 20 & 63);
    as_unsigned[i] = state >> (state >> 30 & 63);
  }
  return state;
}

TRIAL {
  windows(n, between(0, 1) ? 0xfffff : 0xf0fff, ARRAY(uint8_t, n), ARRAY(uint32_t, n));
  OBSERVE(by_shifts(n, ARRAY(uint8_t, n)));
  OBSERVE(run_time_factor(n, 0x100000001b3, ARRAY(int, n)));
  OBSERVE(skipping(n, ARRAY(int8_t, n)));
  prefixes(n, ARRAY(uint8_t, n), ARRAY(uint32_t, n));
  OBSERVE(noise(n, between(-9, 9), ARRAY(float, n)));
  OBSERVE(draw_doubles(n, between(0, 1 << 30), ARRAY(double, n), ARRAY(double, n)));
}
