// Loops with small constant counts, as codecs have them.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 -O3 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O3 -fwrapv %s | FileCheck %s
#include "harness.h"

#define ROLLED _Pragma("clang loop unroll(disable)")

#define BUTTERFLY_ROWS(name, type, rows)                                                                               \
  void name(const type *in, type *out, int pitch) {                                                                    \
    ROLLED for (int r = 0; r < rows; r++, in += 8, out += pitch)                                                       \
      for (int c = 0; c < 4; c++) {                                                                                    \
        type sum = in[c] + in[7 - c], difference = in[c] - in[7 - c];                                                  \
        out[2 * c] = sum, out[2 * c + 1] = difference;                                                                 \
      }                                                                                                                \
  }

// CHECK: :[[@LINE+1]]:{{.*}} unrolled block
BUTTERFLY_ROWS(rows_of_bytes, uint8_t, 8)
// CHECK: :[[@LINE+1]]:{{.*}} unrolled block
BUTTERFLY_ROWS(rows_of_words, int16_t, 16)
// CHECK: :[[@LINE+1]]:{{.*}} unrolled block
BUTTERFLY_ROWS(rows_of_floats, float, 8)
// CHECK: :[[@LINE+1]]:{{.*}} unrolled block
BUTTERFLY_ROWS(rows_of_doubles, double, 6)

void columns_with_shortcut(const int16_t *in, int *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled block
  ROLLED for (int c = 0; c < 8; c++, in++, out++) {
    if (!in[8] && !in[16] && !in[24]) {
      out[0] = out[8] = out[16] = out[24] = in[0] * 4;
      continue;
    }
    out[0] = in[0] + in[16], out[24] = in[0] - in[16];
    out[8] = in[8] * 3 + in[24], out[16] = in[8] - in[24] * 5;
  }
}

static const uint8_t zigzag[16] = {0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15};

void store_through_table(const float *in, int pitch, const float *scale, int *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled block
  ROLLED for (int r = 0; r < 4; r++)
    for (int c = 0; c < 4; c++) {
      float q = in[r * pitch + c] * scale[4 * r + c];
      out[zigzag[4 * r + c]] = q < 0 ? q - 0.5f : q + 0.5f;
    }
}

void load_through_table(const int16_t *in, int16_t *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled block
  ROLLED for (int i = 0; i < 16; i++) out[i] = in[zigzag[i]] * i;
}

void in_place(int *block) {
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled block
  ROLLED for (int *row = block; row != block + 35; row += 5) {
    row[0] += row[4];
    row[2] = row[0] - row[1];
  }
}

int counts_as_it_stores(const int16_t *in, int16_t *out) {
  int nonzero = 3, peak = -5;
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled block
  ROLLED for (int i = 0; i < 16; i++) {
    int level = in[i] / 2;
    out[zigzag[i]] = level;
    nonzero += level != 0;
    if (level > peak) peak = level;
  }
  return nonzero * 100 + peak;
}

void step_from_a_variable(float *block, int more) {
  unsigned long step = 4 + (unsigned)more % 8;
  // CHECK: :[[@LINE+1]]:{{.*}} unrolled block
  ROLLED for (unsigned long at = 0; at < 8 * step; at += step) {
    float *row = block + at;
    float sum = row[0] + row[3], difference = row[1] - row[2];
    row[0] = sum, row[1] = difference, row[2] = sum * difference, row[3] = -sum;
  }
}

void skips_a_store(const int *in, int *out) {
  // CHECK-NOT: unrolled block
  ROLLED for (int i = 0; i < 16; i++)
    if (in[i] > 0) out[zigzag[i]] = in[i];
}

TRIAL {
  int pitch = n % 13;
  rows_of_bytes(ARRAY(uint8_t, 64), ARRAY(uint8_t, 7 * pitch + 8), pitch);
  rows_of_words(ARRAY(int16_t, 128), ARRAY(int16_t, 15 * pitch + 8), pitch);
  rows_of_doubles(ARRAY(double, 48), ARRAY(double, 5 * pitch + 8) + 5 * pitch, -pitch);
  rows_of_doubles(ARRAY(double, 48), ARRAY(double, 5 * pitch + 8), pitch);
  float *shared = ARRAY(float, 200);
  rows_of_floats(shared + n % 137, shared + 64, 8);
  columns_with_shortcut(ARRAY(int16_t, 32), ARRAY(int, 32));
  store_through_table(ARRAY(float, 3 * pitch + 4), pitch, ARRAY(float, 16), ARRAY(int, 16));
  int16_t *words = ARRAY(int16_t, 48);
  load_through_table(words + n % 33, words + 16);
  in_place(ARRAY(int, 35));
  OBSERVE(counts_as_it_stores(ARRAY(int16_t, 16), ARRAY(int16_t, 16)));
  step_from_a_variable(ARRAY(float, 32 + 7 * (n % 8)), n);
  skips_a_store(ARRAY(int, 16), ARRAY(int, 16));
}
