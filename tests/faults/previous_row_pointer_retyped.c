// flags: -O2 -march=x86-64-v3
// The last iteration before an exit reuses the memory of a pointer for integers. No load ahead of the guards may follow it.
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) long climb(int **cell, long *out, int *seen, const int *x, long n) {
  long i = 1;
  for (; i < n; i++) {
    int value = x[i];
    if (value < 0) break;
    int *row = *cell;
    row[i] = row[i - 1] > value ? row[i - 1] : value;
    out[i] = 1L << 44;
    seen[i] = value;
  }
  return i;
}

enum { N = 4000 };
int x[N], row[N], seen[N];

int main(void) {
  volatile long n = N;
  long *out = malloc(N * sizeof *out), total = 0;
  for (int last = 1; last < 100; last++) {
    int **cell = (int **)&out[last];
    *cell = row;
    for (int i = 0; i < N; i++) x[i] = i <= last ? i : -1;
    total += climb(cell, out, seen, x, n);
  }
  printf("%ld\n", total);
  free(out);
}
