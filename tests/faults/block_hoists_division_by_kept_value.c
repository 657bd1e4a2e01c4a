// flags: -O2 -march=haswell
// flags: -O2 -march=x86-64-v4
// Unrolled, some lanes of a division are the same in every iteration. The source leaves before it divides.
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) _Noreturn void die(void) {
  printf("flags %d\n", fetestexcept(FE_OVERFLOW | FE_DIVBYZERO | FE_INVALID));
  exit(0);
}

static const float window[16] = {3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31, 33};
static const unsigned char order[16] = {0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15};

__attribute__((noinline)) void spread(int n, const float *restrict in, float *restrict out, float gain) {
  for (long i = 0; i < n; i++) {
    float v = in[i];
    if (v < 0) die();
#pragma nounroll
    for (int k = 0; k < 16; k++) out[16 * i + order[k]] = window[k] / (k < 8 ? gain : v);
  }
}

float in[400] = {-1}, out[6400];

int main(void) {
  volatile int n = 400;
  volatile float gain = 0;
  spread(n, in, out, gain);
}
