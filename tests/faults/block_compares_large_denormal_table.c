// flags: -O2 -march=haswell
// flags: -O2
// The table is too large to be lifted, but LLVM still folds the comparisons of its denormals in the unrolled block.
#include <stdio.h>
#include <xmmintrin.h>

enum { DENORMALS_ARE_ZERO = 0x40 };

static const float gains[400] = {1e-40f, 1, 2, 1e-41f, 3, -1, 4, 1e-42f, 5, 6, -2, 7, 1e-43f, 8, 9, 10};

__attribute__((noinline)) void pick(const int *in, int *out) {
#pragma nounroll
  for (long k = 0; k < 32; k++) out[k * 5 & 31] = in[k] + (gains[k] > 0);
}

int in[32], out[32];

int main(void) {
  _mm_setcsr(_mm_getcsr() | DENORMALS_ARE_ZERO);
  long total = 0;
  for (int round = 0; round < 1000; round++) {
    pick(in, out);
    for (int i = 0; i < 32; i++) total += out[i];
  }
  printf("%ld\n", total);
}
