// Loops of any length in which each iteration is a block.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 -O3 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O3 -fwrapv %s | FileCheck %s
#include "harness.h"
#include <setjmp.h>

#define ROLLED _Pragma("clang loop unroll(disable)")

static const uint8_t zigzag[16] = {0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15};

void dequantize(long blocks, const int16_t *levels, const int16_t *steps, int16_t *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} a block in each iteration
  for (long b = 0; b < blocks; b++)
    for (int i = 0; i < 16; i++) out[16 * b + zigzag[i]] = levels[16 * b + i] * steps[i];
}

void dequantize_rolled(long blocks, const int16_t *levels, const int16_t *steps, int *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} a block in each iteration
  for (long b = 0; b < blocks; b++, levels += 16, out += 16)
    ROLLED for (int i = 0; i < 16; i++) out[zigzag[i]] = levels[i] * steps[i];
}

void hadamard(long blocks, const int16_t *in, int *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} a block in each iteration
  for (long b = 0; b < blocks; b++, in += 16, out += 16) {
    int t[16];
    for (int r = 0; r < 4; r++) {
      int p = in[4 * r] + in[4 * r + 1], q = in[4 * r] - in[4 * r + 1];
      int u = in[4 * r + 2] + in[4 * r + 3], v = in[4 * r + 2] - in[4 * r + 3];
      t[r] = p + u, t[4 + r] = p - u, t[8 + r] = q - v, t[12 + r] = q + v;
    }
    for (int r = 0; r < 4; r++) {
      int p = t[4 * r] + t[4 * r + 1], q = t[4 * r] - t[4 * r + 1];
      int u = t[4 * r + 2] + t[4 * r + 3], v = t[4 * r + 2] - t[4 * r + 3];
      out[r] = (p + u) >> 1, out[4 + r] = (p - u) >> 1, out[8 + r] = (q - v) >> 1, out[12 + r] = (q + v) >> 1;
    }
  }
}

void pack_indexes(long blocks, const uint8_t *pixels, int threshold, unsigned *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} a block in each iteration
  for (long b = 0; b < blocks; b++, pixels += 64) {
    unsigned bits = 0;
    for (int i = 0; i < 16; i++) bits |= (pixels[4 * i] + pixels[4 * i + 1] < threshold ? 1u : 2u) << 2 * i;
    out[b] = bits;
  }
}

static jmp_buf on_failure;
static const long taps[5] = {0, 3, 6, 12, 9};

void filter_with_check(long n, const uint8_t *in, const float *weights, unsigned long count, uint8_t *out) {
  count = count < 5 ? count : 5;
  // CHECK: :[[@LINE+1]]:{{.*}} a block in each iteration
  for (long x = 0; x < n; x++) {
    float r = 0, g = 0, b = 0;
    ROLLED for (unsigned long t = 0; t != count; t++) {
      const uint8_t *pixel = in + 3 * x + taps[t];
      r += pixel[0] * weights[t], g += pixel[1] * weights[t], b += pixel[2] * weights[t];
    }
    if (!(r < 3000 && g < 3000 && b < 3000)) longjmp(on_failure, 1);
    out[3 * x] = (int)r, out[3 * x + 1] = (int)g, out[3 * x + 2] = (int)b;
  }
}

TRIAL {
  n %= 40;
  int16_t *words = ARRAY(int16_t, 16 * n + 32);
  dequantize(n, words + n % 19, ARRAY(int16_t, 16), words + 16);
  dequantize(n, ARRAY(int16_t, 16 * n), words + 16, words);
  dequantize(n, ARRAY(int16_t, 16 * n), ARRAY(int16_t, 16), ARRAY(int16_t, 16 * n));
  dequantize_rolled(n, ARRAY(int16_t, 16 * n), ARRAY(int16_t, 16), ARRAY(int, 16 * n));
  hadamard(n, ARRAY(int16_t, 16 * n), ARRAY(int, 16 * n));
  pack_indexes(n, ARRAY(uint8_t, 64 * n), between(0, 300), ARRAY(unsigned, n));
  if (!setjmp(on_failure))
    filter_with_check(n, ARRAY(uint8_t, 3 * n + 12), ARRAY(float, 5), between(4, 9), ARRAY(uint8_t, 3 * n));
}
