// flags: -O2 -march=haswell
// flags: -O2
// Two quotients fill half a register, and LLVM divides the other half too, where it has zeros.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) void ratio(int n, const float *in, float *out) {
  for (long i = 0; i < n; i++) {
    const float *p = in + 16 * i;
    out[2 * i] = (p[0] + p[1] + p[2] + p[3]) / (p[4] + p[5] + p[6] + p[7]);
    out[2 * i + 1] = (p[8] + p[9] + p[10] + p[11]) / (p[12] + p[13] + p[14] + p[15]);
  }
}

float in[6400], out[800];

int main(void) {
  volatile int n = 400;
  for (int i = 0; i < 6400; i++) in[i] = 1 + i % 7;
  ratio(n, in, out);
  printf("invalid %d\n", fetestexcept(FE_INVALID) != 0);
}
