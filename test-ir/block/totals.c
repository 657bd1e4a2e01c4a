// What a block returns: packed bits, the latest of some values, and values that a running total decides.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 -O3 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O2 -fwrapv %s | FileCheck %s
#include "harness.h"

#define ROLLED _Pragma("clang loop unroll(disable)")

static const uint8_t zigzag[16] = {0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15};

int last_level(const int16_t *in, int16_t *out) {
  int last = -1;
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled block
  ROLLED for (int i = 0; i < 16; i++) {
    out[i] = in[zigzag[i]] / 2;
    if (out[i]) last = i;
  }
  return last;
}

#define PACK_INDEXES(name, count)                                                                                      \
  unsigned name(const uint8_t *pixels, int low, int high, unsigned bits) {                                             \
    ROLLED for (int i = count - 1; i >= 0; i--) {                                                                      \
      int level = pixels[4 * i] - pixels[4 * i + 2];                                                                   \
      bits = bits << 2 | (level < low ? 1 : level < high ? 3 : 0);                                                     \
    }                                                                                                                  \
    return bits;                                                                                                       \
  }

// CHECK: :[[@LINE+1]]:{{.*}} unrolled block
PACK_INDEXES(pack_sixteen, 16)
// CHECK: :[[@LINE+1]]:{{.*}} unrolled block
PACK_INDEXES(pack_eleven, 11)

int darkest_and_brightest(const uint8_t *pixels, int weight) {
  int least = pixels[0], most = least, darkest = 0, brightest = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled block
  ROLLED for (int i = 1; i < 16; i++) {
    int level = pixels[4 * i] + pixels[4 * i + 1] * weight;
    if (level < least) least = level, darkest = i;
    if (level >= most) most = level, brightest = i;
  }
  return darkest + 16 * brightest + 256 * (most - least);
}

void offsets(const uint8_t *lengths, int *out) {
  int offset = 5;
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled block
  ROLLED for (int i = 0; i < 16; i++) out[zigzag[i]] = offset, offset += lengths[i];
}

void sums_its_own_sums(int *cells) {
  int sum = 1;
  // CHECK-NOT: unrolled block
  ROLLED for (int i = 0; i < 12; i++) cells[i + 3] = sum, sum += cells[i];
}

void range_of_channels(const uint8_t *pixels, int *least, int *most) {
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled block
  ROLLED for (int channel = 0; channel < 3; channel++) {
    int low = pixels[channel], high = low;
#pragma unroll
    for (int i = 1; i < 16; i++) {
      int level = pixels[4 * i + channel];
      if (level < low) low = level;
      else if (level > high) high = level;
    }
    least[channel] = low, most[channel] = high;
  }
}

TRIAL {
  OBSERVE(last_level(ARRAY(int16_t, 16), ARRAY(int16_t, 16)));
  OBSERVE(pack_sixteen(ARRAY(uint8_t, 63), between(-9, 0), between(0, 9), n));
  OBSERVE(pack_eleven(ARRAY(uint8_t, 43), between(-9, 0), between(0, 9), n));
  OBSERVE(darkest_and_brightest(ARRAY(uint8_t, 62), between(-2, 2)));
  offsets(ARRAY(uint8_t, 16), ARRAY(int, 16));
  sums_its_own_sums(ARRAY(int, 15));
  range_of_channels(ARRAY(uint8_t, 63), ARRAY(int, 3), ARRAY(int, 3));
}
