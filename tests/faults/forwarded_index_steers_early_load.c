// flags: -O2 -march=x86-64-v3
// The index that is stored first is replaced before the source reads it back, so it must steer no load ahead of the guards.
#include <stdio.h>

__attribute__((noinline)) int keep(long *slot, long *other, long far, const int *table, const int *x, int *out, int n) {
  int m = 0;
  for (int i = 0; i < n; i++) {
    *slot = far;
    *other = 0;
    int limit = table[*slot];
    if (x[i] > limit) out[m++] = x[i];
  }
  return m;
}

__attribute__((noinline)) void climb(long *slots, long *others, long far, int *y, const int *x, int n) {
  for (long i = 1; i < n; i++) {
    slots[i] = far;
    others[i] = 0;
    int *row = y + slots[i];
    row[i] = row[i - 1] > x[i] ? row[i - 1] : x[i];
  }
}

enum { N = 4000 };
int x[N], out[N], table[1] = {5};
long slots[N];

int main(void) {
  volatile int n = N;
  volatile long far = 1L << 44;
  for (int i = 0; i < N; i++) x[i] = i % 11;
  printf("%d\n", keep(slots, slots, far, table, x, out, n));
  climb(slots, slots, far, out, x, n);
  printf("%d\n", out[N - 1]);
}
