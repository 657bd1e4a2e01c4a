// flags: -O2 -march=x86-64-v3
// flags: -O2
// Only the sum may be regrouped. The products by one, which LLVM drops in the block, still have to flush denormals.
#include <stdio.h>
#include <xmmintrin.h>

static const float weight[16] = {1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9};
static const unsigned char order[16] = {0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15};

__attribute__((noinline)) void scale(int n, float *restrict out, const float *restrict in, float *restrict sums) {
  for (long i = 0; i < n; i++) {
#pragma nounroll
    for (int k = 0; k < 16; k++) out[16 * i + order[k]] = in[16 * i + k] * weight[k];
    {
#pragma clang fp reassociate(on)
      sums[i] += 1;
    }
  }
}

float out[6400], in[6400], sums[400];

int main(void) {
  volatile int n = 400;
  for (volatile int i = 0; i < 6400; i++) in[i] = 1e-40f;
  _mm_setcsr(_mm_getcsr() | 0x8040);
  int kept = 0;
  for (int call = 0; call < 100; call++) {
    scale(n, out, in, sums);
    for (int i = 0; i < sizeof out; i++) kept |= ((volatile unsigned char *)out)[i];
  }
  printf("denormals kept %d\n", kept != 0);
}
