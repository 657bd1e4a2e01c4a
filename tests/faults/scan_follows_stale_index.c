// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v3
// A store in the middle loop sets the index that its next iteration follows. The probe must not follow the old one.
#include <stdio.h>

__attribute__((noinline)) void mix(long n, long m, long w, const int *index, float **table, int **out, float *y) {
  for (long i = 0; i < n; i++) {
    float s = y[i];
    for (long j = 0; j < m; j++) {
      const float *p = table[index[j]];
      for (long k = 0; k < w; k++) {
        s = s * 0.5f + p[k];
        out[k][i] = s > 100;
      }
    }
    y[i] = s;
  }
}

int cells[32 * 128], *out[32];
float weights[32], *table[2] = {weights, weights}, y[128];
volatile long n = 128, m = 2, w = 32;

int main(void) {
  for (int k = 0; k < 32; k++) {
    out[k] = cells + k * 128;
    weights[k] = k;
  }
  cells[128] = 1 << 30;
  mix(n, m, w, cells + 127, table, out, y);
  printf("%g\n", y[100]);
}
