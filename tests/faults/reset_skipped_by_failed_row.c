// flags: -O3 -march=x86-64-v3
// Only a selected row resets the sum. One that is not selected leaves it as it is, or adds to it.
#include <stdio.h>

__attribute__((noinline)) void rows(long n, long m, float **row, float *y, float s) {
  for (long i = 0; i < n; i++) {
    if (row[i]) {
      for (long j = 0; j < m; j++) s += row[i][j];
      y[i] = s;
      s = 0;
    }
  }
}

float a[256][200], *row[256], y[256];
volatile long n = 256, m = 200;

int main(void) {
  unsigned h = 0;
  for (int i = 1; i < 256; i++) {
    row[i] = a[i];
    for (int j = 0; j < 200; j++) a[i][j] = (i * 7 + j * 3) % 11;
  }
  for (int call = 0; call < 20; call++) {
    rows(n, m, row, y, 1000);
    for (int i = 0; i < 256; i++) h = h * 31 + (unsigned)y[i];
  }
  printf("%08x\n", h);
}
