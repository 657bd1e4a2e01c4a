// flags: -O2 -march=haswell
// flags: -O2
// The last row fills half a vector. LLVM drops the lanes that repeat its last element, and then divides by zeros there.
#include <fenv.h>
#include <stdio.h>

static const unsigned char order[12] = {0, 1, 4, 8, 5, 2, 3, 6, 9, 7, 11, 10};

__attribute__((noinline)) void quantize(const float *in, const float *steps, float *out) {
#pragma nounroll
  for (long k = 0; k < 12; k++) out[k] = in[order[k]] / steps[k / 4 * 16 + k % 4];
}

float in[12], steps[48], out[12];

int main(void) {
  for (int i = 0; i < 12; i++) in[i] = 1 + i;
  for (int i = 0; i < 48; i++) steps[i] = 3 + i;
  for (int i = 0; i < 1000; i++) quantize(in, steps, out);
  printf("flags %d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
