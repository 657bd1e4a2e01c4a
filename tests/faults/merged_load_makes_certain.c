// flags: -O2 -march=x86-64-v3
// A conditional load is certain only through a later one, whose index is forwarded. It must not be made ahead of the guards.
#include <stdio.h>

__attribute__((noinline)) long greatest(long *slot, long *other, long far, const float *a, const int *x, int *out, long n) {
  long best = 0;
  for (long i = 1; i < n; i++) {
    *slot = far;
    *other = 0;
    if (x[i]) out[i] = a[far + best];
    const float *row = a + *slot;
    if (!(row[i] <= row[best])) best = i;
  }
  return best;
}

enum { N = 4000 };
float a[N];
int x[N], out[N];

int main(void) {
  volatile long n = N, far = 1L << 44;
  long slot;
  for (int i = 0; i < N; i++) a[i] = i % 1111;
  printf("%ld\n", greatest(&slot, &slot, far, a, x, out, n));
}
