// Functions whose loops LLVM has unrolled completely before the pass runs.
// REQUIRES: avx2
// RUN: %compare %avx2 -O3 %s | FileCheck %s --implicit-check-not=remark
// RUN: env LANEJAM=force %compare %avx512 -O3 -g %s | FileCheck %s
#include "harness.h"

// CHECK: remark{{.*}} unrolled block
void transpose(const int16_t *in, long pitch, int16_t *out) {
  for (int r = 0; r < 8; r++)
    for (int c = 0; c < 8; c++) out[8 * c + r] = in[r * pitch + c];
}

// CHECK: remark{{.*}} unrolled block
unsigned project(const uint8_t *pixels, int red, int green, int middle) {
  int dots[16];
  for (int i = 0; i < 16; i++) dots[i] = pixels[4 * i] * red + pixels[4 * i + 1] * green + pixels[4 * i + 2];
  unsigned bits = 0;
  for (int i = 15; i >= 0; i--)
    bits = bits << 2 | (dots[i] < middle ? (dots[i] < middle - 99 ? 1 : 3) : (dots[i] < middle + 99 ? 2 : 0));
  return bits;
}

// LLVM's own SLP vectorizer does this one, which gets neither a plan nor a remark.
int add_rows(const int *restrict a, const int *restrict b, int *restrict sum) {
  for (int i = 0; i < 16; i++) sum[i] = a[i] + b[i];
  return a[0];
}

TRIAL {
  int16_t *words = ARRAY(int16_t, 256);
  transpose(words + n % 100, n % 13, words + 96);
  transpose(ARRAY(int16_t, 7 * (n % 13) + 8), n % 13, ARRAY(int16_t, 64));
  OBSERVE(project(ARRAY(uint8_t, 63), between(-9, 9), between(-9, 9), between(-200, 200)));
  OBSERVE(add_rows(ARRAY(int, 16), ARRAY(int, 16), ARRAY(int, 16)));
}
