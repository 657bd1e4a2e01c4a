// flags: -O2
// flags: -O3 -march=x86-64-v3
// The nest raises its own bound, so the guard fails and the count that was read on entry is too low. The copy of the
// original must not go by that count.
#include <stdio.h>

__attribute__((noinline)) void add_rows(unsigned *y, const unsigned *a, const unsigned *x, const int *rows, long m) {
  for (long i = 0; i < *rows; i++) {
    unsigned factor = x[i];
    for (long j = 0; j < m; j++) y[j] += a[i * m + j] * factor;
  }
}

enum { ROWS = 100, M = 128 };
unsigned a[(ROWS + 2) * M], x[ROWS];

int main(void) {
  for (int i = 0; i < ROWS; i++) x[i] = 1;
  for (int i = 0; i < (ROWS + 2) * M; i++) a[i] = i % M < 2 ? 0 : i % 5;
  // y is the row 80, one element on. Its first element counts the rows: 64 at first, and then 100.
  unsigned *y = a + 80 * M + 1;
  y[0] = 64;
  a[0] = 36;
  x[81] = 0;
  add_rows(y, a, x, (int *)y, M);
  unsigned hash = 0;
  for (int j = 0; j < M; j++) hash = hash * 31 + y[j];
  printf("%u %u\n", y[0], hash);
}
