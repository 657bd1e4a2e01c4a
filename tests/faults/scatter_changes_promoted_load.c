// flags: -O2 -march=haswell
// A load is made once before the root. A scatter changes its cell, the original runs that step, and the plan goes on.
#include <stdio.h>
enum { N = 2048, K = 32, D = 16 };
float x[N * D], centre[K * D], sum[K];
__attribute__((noinline)) void f(float *sum, const float *x, const float *centre, const float *shift, long n, long k, long dims) {
  for (long i = 0; i < n; i++) {
    float least = 1e30f, bias = *shift;
    long best = 0;
    for (long c = 0; c < k; c++) {
      float d = 0;
      for (long j = 0; j < dims; j++) {
        float e = x[i * dims + j] + bias - centre[c * dims + j];
        d += e * e;
      }
      if (d < least) least = d, best = c;
    }
    sum[best] += 1;
  }
}
int main(void) {
  for (int i = 0; i < N * D; i++) x[i] = i / D == 100 ? 31 : i / D % 16;
  for (int c = 0; c < K * D; c++) centre[c] = c / D;
  for (int r = 0; r < 50; r++) {
    sum[31] = 0;
    f(sum, x, centre, &sum[31], N, K, D);
  }
  printf("%g %g %g\n", sum[0], sum[16], sum[31]);
}
