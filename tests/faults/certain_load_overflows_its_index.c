// flags: -O2 -march=x86-64-v3
// A conditional load is certain only through a later one. Its own index overflows where the source skips it.
#include <limits.h>
#include <stdio.h>

__attribute__((noinline)) long greatest(const float *a, const int *x, int *out, int skip, int more, long back, long n) {
  long best = 0;
  for (long i = 1; i < n; i++) {
    if (x[i]) out[i] = a[(skip + more) + (best - back)];
    const float *row = a + ((long)skip + more - back);
    if (!(row[i] <= row[best])) best = i;
  }
  return best;
}

enum { N = 4000 };
float a[N];
int x[N], out[N];

int main(void) {
  volatile long n = N, skip = INT_MAX;
  for (int i = 0; i < N; i++) a[i] = i % 1111;
  printf("%ld\n", greatest(a, x, out, skip, skip, 2 * skip, n));
}
