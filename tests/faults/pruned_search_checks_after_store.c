// flags: -O2 -march=haswell
// Needs LANEJAM=force.
// Pruning removes the search, so each copy stores before the next is checked. A failed check then repeats those stores.
#include <stdio.h>
enum { N = 200, M = 40 };
float pool[(16 + N) * M]; int tag[64], fresh[N], found[N];
__attribute__((const, noinline)) long bucket(long i) { return i % 50 == 7 ? 16 + 199 : i % 16; }
__attribute__((noinline)) void f(float *sum, const float *x, const int *restrict tag, const int *restrict fresh, int *restrict found, long n, long m) {
  for (long i = 0; i < n; i++) {
    long best = bucket(i);
    if (fresh[i]) {
      int h = best & 7;
      while (tag[h] != 5) h++;
      found[i] = h;
    } else {
      for (long j = 0; j < m; j++) sum[best * m + j] += x[i * m + j];
    }
  }
}
int main(void) {
  double s = 0;
  for (int r = 0; r < 300; r++) {
    for (int i = 0; i < (16 + N) * M; i++) pool[i] = i % 13;
    f(pool, pool + 16 * M, tag, fresh, found, N, M);
    for (int i = 0; i < 16 * M; i++) s += pool[i];
  }
  printf("%f\n", s);
}
