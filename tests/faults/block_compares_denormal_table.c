// flags: -O2 -march=haswell
// Unrolled, the loop compares constants. With denormals taken for zero, the source's comparison has another outcome.
#include <stdio.h>
#include <xmmintrin.h>

enum { DENORMALS_ARE_ZERO = 0x40 };

static const float gains[16] = {1e-40f, 1, 2, 1e-41f, 3, -1, 4, 1e-42f, 5, 6, -2, 7, 1e-43f, 8, 9, 10};
static const unsigned char order[16] = {0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15};

__attribute__((noinline)) void pick(int n, const int *restrict in, int *restrict out) {
  for (long i = 0; i < n; i++)
#pragma nounroll
    for (int k = 0; k < 16; k++) out[16 * i + order[k]] = in[16 * i + k] + (gains[k] > 0);
}

int in[6400], out[6400];

int main(void) {
  volatile int n = 400;
  _mm_setcsr(_mm_getcsr() | DENORMALS_ARE_ZERO);
  long total = 0;
  for (int round = 0; round < 100; round++) {
    pick(n, in, out);
    for (int i = 0; i < 6400; i++) total += out[i];
  }
  printf("%ld\n", total);
}
