// flags: -O2 -march=x86-64-v3
// Two stores get one address only when their index has been forwarded. The next iteration reads what the second has stored.
#include <stdio.h>

__attribute__((noinline)) void climb(long *slots, long *others, long row, unsigned *y, const unsigned *x, long n) {
  for (long i = 1; i < n; i++) {
    slots[i] = row;
    others[i] = 0;
    unsigned top = y[row + i] = y[row + i - 1] > x[i] ? y[row + i - 1] : x[i];
    y[slots[i] + i] = x[i] * x[i] + x[i] == 1111 * 1112 ? 0 : top;
  }
}

enum { N = 4000 };
unsigned x[N], y[N];
long slots[N], others[N];

int main(void) {
  volatile long n = N, row = 0;
  for (int i = 0; i < N; i++) x[i] = i == 100 ? 1111 : i % 11;
  climb(slots, others, row, y, x, n);
  printf("%u\n", y[N - 1]);
}
