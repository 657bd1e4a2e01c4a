// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v3
// flags: -O2
// Once the block is unrolled, LLVM folds `weight[i] / 3` to nearest. The original divides at run time, rounding down.
#include <fenv.h>
#include <stdio.h>
#include <xmmintrin.h>

static const unsigned char zigzag[64]={0,1,8,16,9,2,3,10,17,24,32,25,18,11,4,5,12,19,26,33,40,48,41,34,27,20,13,6,7,14,21,28,35,42,49,56,57,50,43,36,29,22,15,23,30,37,44,51,58,59,52,45,38,31,39,46,53,60,61,54,47,55,62,63};
static const float weight[64]={1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2,3,4,5,6,7,8,9,2,3,4,5,6,7,8,9,2,3,4,5,6,7,8,9,2,3,4,5,6,7,8,9,2,3,4,5,6,7,8,9,2,3,4,5,6,7,8,9};

__attribute__((noinline)) void scale(float *out, const float *in) {
  for (int i = 0; i < 64; i++) out[zigzag[i]] = in[i] * (weight[i] / 3.0f);
}

float out[64], in[64];
int main(void) {
  for (volatile int i = 0; i < 64; i++) in[i] = i * 0.37f + 0.01f;
  fesetround(FE_DOWNWARD);
  // Every call has to give the same bits, whichever version the race picks.
  unsigned hash = 0;
  for (int call = 0; call < 20000; call++) {
    scale(out, in);
    for (int i = 0; i < 256; i++) hash = hash * 31 + ((volatile unsigned char *)out)[i];
  }
  printf("%x\n", hash);
}
