// flags: -O2 -march=x86-64-v3
// A conditional load is certain only through a later one, whose index does not wrap. Its own must not be read ahead of the guards.
#include <stdio.h>

__attribute__((noinline)) long greatest(const float *a, const int *x, int *out, unsigned skip, long n) {
  long best = 0;
  const float *row = a + skip - 1;
  for (long i = 1; i < n; i++) {
    if (x[i]) out[i] = a[(skip - 1) + best];
    if (!(row[i] <= row[best])) best = i;
  }
  return best;
}

enum { N = 4000 };
float a[N + 1];
int x[N], out[N];

int main(void) {
  volatile long n = N, skip = 0;
  for (int i = 0; i < N; i++) a[i] = i % 1111;
  printf("%ld\n", greatest(a + 1, x, out, skip, n));
}
