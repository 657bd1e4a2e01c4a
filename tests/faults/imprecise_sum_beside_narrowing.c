// flags: -O2 -march=x86-64-v3
// flags: -O2 -march=haswell
// One sum with every fast-math flag is not -ffast-math: the conversion beside it must flush as the original does.
#include <stdio.h>
#include <xmmintrin.h>

static const double gains[16] = {1e-40, 1, 2, 1e-41, 3, -1, 4, 1e-42, 5, 6, -2, 7, 1e-43, 8, 9, 10};
static const unsigned char order[16] = {0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15};

__attribute__((noinline)) void pick(int n, const float *restrict in, float *restrict out, float *restrict gain) {
  for (long i = 0; i < n; i++)
#pragma nounroll
    for (int k = 0; k < 16; k++) {
      gain[16 * i + order[k]] = gains[k];
      {
#pragma float_control(precise, off)
        out[16 * i + order[k]] = in[16 * i + k] + 1;
      }
    }
}

float in[6400], out[6400], gain[6400];

int main(void) {
  volatile int n = 400;
  _mm_setcsr(_mm_getcsr() | 0x8040);
  pick(n, in, out, gain);
  long total = 0;
  for (int i = 0; i < sizeof gain; i++) total += ((volatile unsigned char *)gain)[i];
  printf("%ld\n", total);
}
