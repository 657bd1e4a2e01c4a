// flags: -O2 -march=haswell
// Pruning removes the search, so the only loop left runs in turn, and no segment passes the late carried value on.
#include <stdio.h>
enum { N = 200, M = 40 };
float sum[16 * M], x[N * M]; int tag[N * M], fresh[N];
__attribute__((noinline)) int f(float *restrict sum, const float *restrict x, const int *restrict tag, const int *restrict fresh, long n, long m) {
  int best = 0;
  for (long i = 0; i < n; i++) {
    int h = 0;
    if (fresh[i]) {
      while (tag[h] != 5) h++;
    } else {
      for (long j = 0; j < m; j++) { sum[best * m + j] += x[i * m + j]; h += tag[i * m + j]; }
    }
    best = h & 15;
  }
  return best;
}
int main(void) {
  long total = 0;
  for (int i = 0; i < N * M; i++) x[i] = i % 13, tag[i] = i % 23;
  for (int i = 0; i < N; i++) fresh[i] = 0;
  for (int r = 0; r < 300; r++) total += f(sum, x, tag, fresh, N, M);
  double s = 0;
  for (int i = 0; i < 16 * M; i++) s += sum[i] * i;
  printf("%ld %f\n", total, s);
}
