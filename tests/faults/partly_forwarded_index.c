// flags: -O2 -march=x86-64-v3
// A load takes a conditional store's value and is still made. That value must steer no load ahead of the guards.
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) void climb(long *slots, long *others, long *seen, long far, float *y, const int *x, int n) {
  for (long i = 1; i < n; i++) {
    int value = x[i];
    if (value >= 0) slots[i] = far;
    others[i] = 0;
    long slot = seen[i] = slots[i];
    float *row = y + (value >= 0 ? slot : far);
    row[i] = fmaxf(row[i - 1], value);
  }
}

enum { N = 4000 };
int x[N];
float y[N];
long slots[N], seen[N];

int main(void) {
  volatile int n = N;
  volatile long far = 1L << 44;
  for (int i = 0; i < N; i++) x[i] = i % 11;
  climb(slots, slots, seen, far, y, x, n);
  printf("%g\n", y[N - 1]);
}
