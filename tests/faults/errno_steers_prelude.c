// flags: -O2 -march=x86-64-v3
// `errno` is zero before the nest, but the first `sqrtf` sets it, so the source never follows the null pointer.
#include <errno.h>
#include <math.h>
#include <stdio.h>

struct filter { float *taps; };

__attribute__((noinline)) void sums(float *restrict out, const float *a, const float *x, struct filter *filter, long n,
                                    long m) {
  for (long i = 0; i < n; i++) {
    float sum = sqrtf(x[i]);
    if (errno) break;
    for (long j = 0; j < m; j++) sum += a[j * n + i] * filter->taps[j];
    out[i] = sum;
  }
}

float a[512 * 64], taps[512], out[512], x[512];
int main(void) {
  struct filter filter = {taps};
  errno = 0;
  sums(out, a, x, &filter, 512, 64);
  x[0] = -1;
  sums(out, a, x, NULL, 512, 64);
  printf("%d\n", errno);
}
