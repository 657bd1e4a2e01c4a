// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v3
// The first inner loop resets `*start`. The probe must not load a row with the value that the prelude has found.
#include <stdio.h>

__attribute__((noinline)) void mix(long n, long m, const int *start, int **out, int **row, const float *x) {
  for (long i = 0; i < n; i++) {
    float s = 0;
    for (long k = 0; k < m; k++) {
      s = s * 0.5f + x[k * n + i];
      out[k][i] = s > 100;
    }
    unsigned t = (int)s;
    for (long j = 0; j < m; j++) {
      t = t * 5 + 1;
      row[*start + i][j] = t >> 8;
    }
  }
}

int cells[32 * 128], *out[32], results[128][32], *row[128];
float x[32 * 128];
volatile long n = 128, m = 32;

int main(void) {
  for (int k = 0; k < 32; k++) out[k] = cells + k * 128;
  for (int i = 0; i < 128; i++) row[i] = results[i];
  cells[128] = 1 << 30;
  mix(n, m, cells + 128, out, row, x);
  printf("%d\n", results[100][20]);
}
