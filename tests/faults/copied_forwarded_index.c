// flags: -O2 -march=x86-64-v3
// A forwarded index is copied through a second cell. It must still steer no load ahead of the guards.
#include <stdio.h>

__attribute__((noinline)) void add(long *slot, long *other, long long *copies, long a, long b, long far, float **rows, float *y, long n) {
  for (long i = 0; i < n; i++) {
    *slot = far;
    *other = 0;
    copies[(a + 2) * (b + 3)] = *slot;
    y[i] += rows[copies[a * b + 3 * a + 2 * b + 6]][i];
  }
}

enum { N = 4000 };
float y[N], row[N] = {[N - 1] = 7}, *rows[1] = {row};

int main(void) {
  volatile long n = N, far = 1L << 44, zero = 0;
  long slot;
  long long copies[7];
  add(&slot, &slot, copies, zero, zero, far, rows, y, n);
  printf("%g\n", y[N - 1]);
}
