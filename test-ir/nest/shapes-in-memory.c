// Sizes that are read again after every store of a byte, and that LLVM carries from one read to the next.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

struct image {
  int width, height;
  const uint8_t *pixels;
};

void smooth(const struct image *in, int taps, uint8_t *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} {{register tile|outer lanes}}
  for (int y = 0; y < in->height; y++)
    for (int x = 0; x < in->width; x++) {
      float sum = 0;
      for (int t = 0; t < taps; t++) sum = sum / 2 + in->pixels[(y + t) * in->width + x];
      out[y * in->width + x] = (int)sum & 7;
    }
}

TRIAL {
  int height = between(0, 9), taps = between(0, 4);
  struct image in = {n, height, ARRAY(uint8_t, (height + taps) * n)};
  smooth(&in, taps, ARRAY(uint8_t, height * n));

  // The last pixel overwrites the width with a smaller one.
  struct {
    uint8_t bytes[252];
    struct image in;
  } both = {{0}, {66, 1, ARRAY(uint8_t, 4 * 66)}};
  smooth(&both.in, taps, (uint8_t *)&both.in - 65);
  OBSERVE(both.in.width);
  observe(both.bytes, sizeof both.bytes);
}
