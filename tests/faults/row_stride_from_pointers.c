// flags: -O2 -march=x86-64-v3
// The stride within a row is the difference of two pointers. Only the rows' own pointers may be left out of a gap.
#include <stdio.h>

__attribute__((noinline)) void shift(long n, char **row, const char *first, const char *second) {
  long pitch = second - first;
  for (long j = 0; j < 256; j++) {
    float s = 0;
    for (long i = 0; i < n; i++) s += ((float *)(row[i] + j * pitch))[0];
    for (long i = 0; i < n; i++) ((float *)(row[i] + j * pitch))[-1] = s / 64 + i;
  }
}

float a[64][300];
char *row[64];
volatile long n = 64, pitch = -4;
int main(void) {
  for (int i = 0; i < 64; i++) row[i] = (char *)&a[i][280];
  shift(n, row, row[0], row[0] + pitch);
  printf("%g %g\n", a[3][77], a[60][255]);
}
