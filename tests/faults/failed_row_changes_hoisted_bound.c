// flags: -O3 -march=x86-64-v3
// One row holds the width. The original runs that row, and the rows after it have to see the new width.
#include <stdio.h>

__attribute__((noinline)) void smooth(long n, const int *width, int **row) {
  for (long i = 0; i < n; i++) {
    int s = 0, m = *width;
    for (long j = 0; j < m; j++) row[i][j] = s = (s * 3 + row[i][j]) % 101;
  }
}

int a[256][200], *row[256];
volatile long n = 256;

int main(void) {
  unsigned h = 0;
  for (int call = 0; call < 20; call++) {
    for (int i = 0; i < 256; i++) {
      row[i] = a[i];
      for (int j = 0; j < 200; j++) a[i][j] = (i * 7 + j * 3) % 1100;
    }
    a[5][0] = 200;
    smooth(n, &a[5][0], row);
    for (int i = 0; i < 256; i++) h = h * 31 + a[i][150];
  }
  printf("%08x\n", h);
}
