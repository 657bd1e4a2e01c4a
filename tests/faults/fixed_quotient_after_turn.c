// flags: -O2 -march=x86-64-v3
// flags: -O2
// Within a range the quotient is fixed, so it is computed before the first step has tested the exit above it.
#include <fenv.h>
#include <stdio.h>
#define N 4096
float in[N], table[N], out[N];
__attribute__((noinline)) long halves(float *restrict out, float *in, float *table, long mid, long n, float t, float a, float b) {
  long i;
  for (i = 0; i < n; i++) {
    if (in[i] < 0) break;
    out[i] = table[i < mid ? i : i - mid] + t / (i < mid ? a : b);
  }
  return i;
}
int main(void) {
  volatile float one = 1, zero = 0;
  long total = 0;
  feclearexcept(FE_ALL_EXCEPT);
  for (int round = 0; round < 10; round++)
    for (int mid = 1000; mid < 1064; mid++) {
      in[mid] = -1;
      total += halves(out, in, table, mid, N, one, one, zero);
      in[mid] = 0;
    }
  printf("%ld %d\n", total, fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW));
}
