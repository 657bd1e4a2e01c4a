// flags: -O2 -march=x86-64-v3
// flags: -O3
// A quotient of two loads that do not move stays below the check that keeps it from dividing by zero.
#include <fenv.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>

static jmp_buf failure;
static const long taps[5] = {0, 3, 6, 12, 9};

__attribute__((noinline)) void filter(long n, const uint8_t *in, const float *weights, unsigned long count, uint8_t *out) {
  count = count < 5 ? count : 5;
  for (long x = 0; x < n; x++) {
    float r = 0, g = 0, b = 0, gain = weights[5], norm = weights[6];
#pragma clang loop unroll(disable)
    for (unsigned long t = 0; t != count; t++) {
      const uint8_t *pixel = in + 3 * x + taps[t];
      r += pixel[0] * weights[t], g += pixel[1] * weights[t], b += pixel[2] * weights[t];
    }
    if (norm == 0 || !(r < 3000 && g < 3000 && b < 3000)) longjmp(failure, 1);
    float factor = gain / norm;
    out[3 * x] = (int)(r * factor), out[3 * x + 1] = (int)(g * factor), out[3 * x + 2] = (int)(b * factor);
  }
}

uint8_t in[4000], out[4000];
float weights[7] = {1, 2, 3, 2, 1, 1, 0};
volatile int count = 5;

int main(void) {
  static int flags;
  for (volatile int round = 0; round < 200; round++) {
    feclearexcept(FE_ALL_EXCEPT);
    if (!setjmp(failure)) filter(1000, in, weights, count, out);
    flags |= fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
  }
  printf("%d\n", flags);
}
