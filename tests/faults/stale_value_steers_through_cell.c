// flags: -O2 -march=haswell
// A stale value steers a load by way of a cell, which promotion takes out of the search only after that was judged safe.
#include <stdio.h>
enum { N = 128, M = 64 };
float w[N * M], half[M]; int hits[N], all[N];
__attribute__((noinline)) void f(float *out, const float *w, int *hits, int *all, const float *restrict extra, const float *restrict half, long n, long m) {
  for (long i = 0; i < n; i++) {
    float s = M, e = 0;
    long j = 0;
    do {
      hits[i] += w[i * m + j] > 0;
      all[i] += 1;
      if (hits[i] > 0) e += extra[j];
      s = s * 0.5f + half[j];
    } while (++j < m);
    out[(long)s] = e;
  }
}
int main(void) {
  for (int j = 0; j < M; j++) half[j] = M / 2;
  for (int r = 0; r < 300; r++) {
    w[M] = 1;
    f(w, w, hits, all, 0, half, N, M);
  }
  printf("%d %d\n", hits[1], all[1]);
}
