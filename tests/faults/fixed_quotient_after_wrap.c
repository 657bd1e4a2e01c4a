// flags: -O2 -march=x86-64-v3
// flags: -O2
// Between two wraps the quotient is fixed, so it is computed before the first step has tested the exit above it.
#include <fenv.h>
#include <stdio.h>
#define N 4096
float in[N], out[N];
__attribute__((noinline)) long rows(float *restrict out, float *in, long width, long n, float t) {
  long x = 0, y = 0, i;
  for (i = 0; i < n; i++) {
    if (in[i] < 0) break;
    out[i] = in[x] + t / (float)(2 - y);
    if (++x == width) x = 0, y++;
  }
  return i;
}
int main(void) {
  volatile float t = 1;
  long total = 0;
  feclearexcept(FE_ALL_EXCEPT);
  for (int round = 0; round < 10; round++)
    for (int width = 1000; width < 1064; width++) {
      in[2 * width] = -1;
      total += rows(out, in, width, N, t);
      in[2 * width] = 0;
    }
  printf("%ld %d\n", total, fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW));
}
