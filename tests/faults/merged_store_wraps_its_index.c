// flags: -O2 -march=x86-64-v3
// The previous iteration has made only a merged store, whose index wraps. The other store's element must not be read early.
#include <limits.h>
#include <stdio.h>

__attribute__((noinline)) void climb(int *y, int *seen, const int *x, unsigned skip, long back, long n) {
  for (long i = 1; i < n; i++) {
    int value = x[i];
    y[(skip - 1) + (i - back)] = 0;
    seen[i] = value;
    long at = (long)skip - 1 + (i - back);
    if (value >= 0) y[at] = !y[at - 1];
  }
}

enum { N = 4000 };
int x[N], y[N], seen[N];

int main(void) {
  volatile long n = N, skip = 0, back = UINT_MAX;
  for (int i = 0; i < N; i++) x[i] = -1;
  climb(y, seen, x, skip, back, n);
  printf("%d\n", seen[N - 1]);
}
