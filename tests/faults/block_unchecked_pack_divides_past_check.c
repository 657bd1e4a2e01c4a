// flags: -O2 -march=haswell
// flags: -O2
// `s` precedes the check and `c / e / d` follows it, but both have one shape and so share a vector.
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) _Noreturn void die(void) {
  printf("divide by zero %d\n", fetestexcept(FE_DIVBYZERO) != 0);
  exit(0);
}

__attribute__((noinline)) void scale(int n, const float *restrict in, float *restrict totals, float *restrict out) {
  for (long i = 0; i < n; i++) {
    const float *p = in + 32 * i;
    float c = p[16], d = p[17], e = p[18], s = totals[8 * i], t = p[20];
#pragma nounroll
    for (int k = 0; k < 2; k++) {
      s /= p[k];
      t *= p[k + 8];
    }
    if (d == 0 || c == e) die();
    if (s < 0) exit(1);
    if (c / e / d < 0) abort();
    totals[8 * i + 8] = s;
    totals[8 * i + 9] = t;
    out[64 * i] = c / e / d;
#pragma unroll
    for (int k = 1; k < 48; k++) out[64 * i + k] = c * (k + 2.5f);
  }
}

float in[32 * 400], totals[8 * 401], out[64 * 400];

int main(void) {
  volatile int n = 400;
  for (int i = 0; i < 32 * 400; i++) in[i] = i + 1;
  in[32 * 5 + 17] = 0;
  scale(n, in, totals, out);
}
