// flags: -O2 -march=x86-64-v3
// flags: -O2
// Two stores to one cell are promoted as one. It must not be bounded by the guard of the first, or rows seem not to overlap.
#include <stdio.h>

enum { N = 64, SIZE = N * N };
float cells[SIZE], terms[N];

__attribute__((noinline)) void fill(long rows, long columns, long m, long pitch, float *x, const float *a) {
  for (long r = 0; r < rows; r++)
    for (long c = 0; c < columns; c++) {
      float *cell = &x[r * pitch + (c < 30 ? c : 30)], s = c;
      for (long k = 0; k < m; k++) {
        if (c < 3)
          for (long l = 0; l < m; l++) *cell = s = s * 0.5f + a[l];
        *cell = s = s * 0.75f + a[k];
      }
    }
}

int main(void) {
  volatile long n = N, m = 10, pitch = 8;
  for (int i = 0; i < N; i++) terms[i] = i;
  fill(n, n, m, pitch, cells, terms);
  double sum = 0;
  for (int i = 0; i < SIZE; i++) sum += cells[i];
  printf("%a\n", sum);
}
