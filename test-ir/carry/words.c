// Nests whose inner loop gathers the bits of one word.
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

TRIAL {
  counts_bits(n, ARRAY(int, n), ARRAY(uint8_t, (n + 7) / 8));
  by_chunks(n, ARRAY(short, n), ARRAY(uint16_t, (n + 15) / 16));
  short *shared = ARRAY(short, n + 16);
  by_chunks(n, shared, (uint16_t *)shared + between(0, 16));
}
