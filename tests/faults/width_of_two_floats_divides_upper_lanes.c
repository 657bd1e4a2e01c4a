// flags: -O2 -march=haswell
// flags: -O2
// Two lanes fill half a register, and LLVM divides the other half too, where it has zeros.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) int keep(int n, const float *a, const float *b, float *restrict out) {
  int m = 0;
#pragma clang loop vectorize_width(2)
  for (long i = 0; i < n; i++) {
    float q = a[i] / b[i];
    if (q > 1) out[m++] = q;
  }
  return m;
}

float in[6400], out[6400];

int main(void) {
  volatile int n = 3000;
  for (int i = 0; i < 6400; i++) in[i] = 1 + i % 7;
  int m = keep(n, in, in + 3001, out);
  printf("%d invalid %d\n", m, fetestexcept(FE_INVALID|FE_DIVBYZERO) != 0);
}
