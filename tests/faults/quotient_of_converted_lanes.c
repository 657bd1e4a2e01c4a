// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// LLVM moves a shuffle below a conversion, and then below the quotient, which would divide the zeros that it left out.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) void ratios(long n, const int *a, const int *b, float *out) {
  for (long i = 0; i < n; i++, a += 16, b += 16, out += 12)
    for (int p = 0; p < 4; p++)
      for (int k = 0; k < 3; k++) out[3 * p + k] = (float)a[4 * p + k] / (float)b[4 * p + k];
}

int a[16000], b[16000];
float out[12000];
volatile long n = 1000;

int main(void) {
  for (int i = 0; i < 16000; i++) a[i] = b[i] = i % 4 == 3 ? 0 : 2;
  feclearexcept(FE_ALL_EXCEPT);
  for (int round = 0; round < 300; round++) ratios(n, a, b, out);
  printf("%d %g\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), out[11999]);
}
