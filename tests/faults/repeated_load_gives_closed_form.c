// flags: -O2 -march=haswell
// A repeated load is taken for the first, which gives a count of changes a closed form. A failed row does change it.
#include <stdio.h>
enum { N = 256, M = 64 };
int pool[N + N * M], x[M], out[N], table[4096];
__attribute__((noinline)) long f(int *y, const int *start, const int *restrict x, const int *restrict table, int *restrict out, long n) {
  long changed = 0;
  for (long i = 0; i < n; i++) {
    int before = start[i];
    int s = 0;
    for (long j = 0; j < M; j++) y[before + j] = s = s * 3 + x[j] & 1023;
    int after = start[i];
    out[i] = table[after & 4095];
    changed += after != before;
  }
  return changed;
}
int main(void) {
  long total = 0;
  for (int j = 0; j < M; j++) x[j] = j + 1;
  for (int r = 0; r < 300; r++) {
    for (int i = 0; i < N; i++) pool[i] = N + i * M;
    pool[100] = 100 - (M - 1);
    total += f(pool, pool, x, table, out, N);
  }
  printf("%ld\n", total);
}
