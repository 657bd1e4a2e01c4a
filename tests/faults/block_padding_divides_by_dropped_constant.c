// flags: -O2 -march=haswell
// flags: -O2
// Nothing uses the last four lanes of the second vector, so LLVM makes their constant divisors zeros.
#include <fenv.h>
#include <stdio.h>

static const float steps[12] = {3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25};
static const unsigned char order[12] = {0, 1, 4, 8, 5, 2, 3, 6, 9, 7, 11, 10};

__attribute__((noinline)) void quantize(const float *in, float *out) {
#pragma nounroll
  for (long k = 0; k < 12; k++) out[k] = in[order[k]] / steps[k];
}

float in[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, out[12];

int main(void) {
  for (int i = 0; i < 1000; i++) quantize(in, out);
  printf("flags %d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
