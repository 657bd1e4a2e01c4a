// flags: -O2 -march=haswell
// A repeated load is taken for the first, which gives the root a count. A failed last row goes on past it.
#include <stdio.h>
enum { N = 256, M = 64 };
int pool[N + N * M], x[M], out[N], table[4096];
__attribute__((noinline)) long f(int *y, const int *start, const int *restrict x, const int *restrict table, int *restrict out, long n) {
  long i = 0;
  int moved;
  do {
    int before = start[i];
    int s = 0;
    for (long j = 0; j < M; j++) y[before + j] = s = s * 3 + x[j] & 1023;
    int after = start[i];
    out[i] = table[after & 4095];
    moved = after != before;
  } while ((++i < n) | moved);
  return i;
}
int main(void) {
  long total = 0;
  for (int j = 0; j < M; j++) x[j] = j + 1;
  for (int r = 0; r < 300; r++) {
    for (int i = 0; i < N; i++) pool[i] = N + i * M;
    pool[N - 2] = N - 2 - (M - 1);
    total += f(pool, pool, x, table, out, N - 1);
  }
  printf("%ld\n", total);
}
