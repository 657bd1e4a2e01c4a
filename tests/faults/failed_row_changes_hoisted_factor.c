// flags: -O3 -march=x86-64-v3
// One row holds the factor. The original runs that row, and the rows after it have to see the new factor.
#include <stdio.h>

__attribute__((noinline)) void smooth(long n, long m, float **row, const float *factor) {
  for (long i = 0; i < n; i++) {
    float s = 0;
    for (long j = 0; j < m; j++) row[i][j] = s = s * *factor + row[i][j];
  }
}

float a[256][200], *row[256];
volatile long n = 256, m = 200;

int main(void) {
  unsigned h = 0;
  for (int call = 0; call < 20; call++) {
    for (int i = 0; i < 256; i++) {
      row[i] = a[i];
      for (int j = 0; j < 200; j++) a[i][j] = (i * 7 + j * 3) % 11 / 32.0f;
    }
    smooth(n, m, row, &a[5][199]);
    for (int i = 0; i < 256; i++) h = h * 31 + (unsigned)(a[i][100] * 65536);
  }
  printf("%08x\n", h);
}
