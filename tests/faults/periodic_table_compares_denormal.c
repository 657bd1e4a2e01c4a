// flags: -O2 -march=haswell
// flags: -O2
// LLVM unrolls the original and folds the comparisons of the denormals. The plan makes them at run time.
#include <stdio.h>
#include <xmmintrin.h>

enum { DENORMALS_ARE_ZERO = 0x40 };

static const float gains[4] = {1e-40f, 1, -2, 1e-41f};

__attribute__((noinline)) void totals(long n, const int *restrict in, int *restrict out) {
  int sum = 0;
  for (long i = 0; i < n; i++) out[i] = sum += in[i] + (gains[i & 3] > 0);
}

int in[4000], out[4000];

int main(void) {
  volatile int n = 4000;
  _mm_setcsr(_mm_getcsr() | DENORMALS_ARE_ZERO);
  long total = 0;
  for (int round = 0; round < 100; round++) totals(n, in, out), total += out[3999];
  printf("%ld\n", total);
}
