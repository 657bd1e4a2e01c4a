// flags: -O2 -march=x86-64-v3
// flags: -O2
// A total that saturates is computed as one that wraps, and the step finds out only after it has solved its other cycles.
// By then it has divided by the wrapped total, which is zero where the source's is UINT_MAX.
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#define N 4096
unsigned counts[N];
float weights[N];
__attribute__((noinline)) float greatest_share(unsigned *x, float *w, int n) {
  unsigned total = 1;
  float most = 0;
  for (int i = 0; i < n; i++) {
    unsigned sum = total + x[i];
    total = sum < total ? ~0u : sum;
    most = fmaxf(most, w[i] / (float)total);
  }
  return most;
}
int main(void) {
  for (int i = 0; i < N; i++) counts[i] = 1, weights[i] = 1 + i % 97;
  counts[1000] = -1001u;
  feclearexcept(FE_ALL_EXCEPT);
  float most = 0;
  for (int round = 0; round < 200; round++) {
    most = greatest_share(counts, weights, N);
    __asm__ volatile("" ::: "memory");
  }
  printf("%a %d\n", most, fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW));
}
