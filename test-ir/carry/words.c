// Loops and nests in which several iterations gather the bits of one word.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=4' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=8' %compare %avx512 %s | FileCheck %s
#include "harness.h"

void counts_bits(size_t n, const int *x, uint8_t *out) {
  uint8_t byte = 0;
  int used = 0;
  // CHECK: vectorized {{.*}} flags packed into bits
  for (size_t i = 0; i < n; i++) {
    byte |= (x[i] != 0) << used;
    if (++used == 8) *out++ = byte, byte = 0, used = 0;
  }
  if (used) *out = byte;
}

void by_chunks(size_t n, const short *x, uint16_t *out) {
  // CHECK: vectorized {{.*}} flags packed into bits
  for (size_t first = 0; first < n; first += 16) {
    size_t length = n - first < 16 ? n - first : 16, i = 0;
    uint16_t word = 0;
#pragma nounroll
    do word |= (x[first + i] > 0) << i;
    while (++i != length);
    *out++ = word;
  }
}

void moves_a_mask(size_t n, const int *x, uint8_t *out) {
  uint8_t byte = 0, mask = 0x80;
  // CHECK: vectorized {{.*}} flags packed into bits
  for (size_t i = 0; i < n; i++) {
    if (x[i] > 0) byte |= mask;
    mask >>= 1;
    if (!mask) *out++ = byte, byte = 0, mask = 0x80;
  }
  if (mask != 0x80) *out = byte;
}

uint32_t flushes_words(size_t n, const int8_t *x, uint32_t *out) {
  uint32_t word = 0;
  // CHECK: vectorized {{.*}} flags packed into bits
  for (size_t i = 0; i < n; i++) {
    word |= (uint32_t)(x[i] > 0) << i % 32;
    if (i % 32 == 31) out[i / 32] = word, word = 0;
  }
  return word;
}

void flushes_bytes(int n, const float *x, uint8_t *out) {
  unsigned byte = 0;
  // CHECK: vectorized {{.*}} flags packed into bits
  for (int i = 0; i < n; i++) {
    byte = byte << 1 | (x[i] > 0);
    if (i % 8 == 7) *out++ = byte, byte = 0;
  }
}

void tests_the_end(int n, const float *x, uint8_t *out) {
  // CHECK: vectorized {{.*}} flags packed into bits
  for (int i = 0; i < n; i += 8) {
    unsigned byte = 0;
#pragma unroll
    for (int j = 0; j < 8 && i + j < n; j++) byte |= (x[i + j] > 0) << j;
    out[i / 8] = byte;
  }
}

TRIAL {
  counts_bits(n, ARRAY(int, n), ARRAY(uint8_t, (n + 7) / 8));
  by_chunks(n, ARRAY(short, n), ARRAY(uint16_t, (n + 15) / 16));
  short *shared = ARRAY(short, n + 16);
  by_chunks(n, shared, (uint16_t *)shared + between(0, 16));
  moves_a_mask(n, ARRAY(int, n), ARRAY(uint8_t, (n + 7) / 8));
  OBSERVE(flushes_words(n, ARRAY(int8_t, n), ARRAY(uint32_t, n / 32)));
  flushes_bytes(n, ARRAY(float, n), ARRAY(uint8_t, n / 8));
  tests_the_end(n, ARRAY(float, n), ARRAY(uint8_t, (n + 7) / 8));
}
