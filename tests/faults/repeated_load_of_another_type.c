// flags: -O3 -march=x86-64-v3
// The sum replaces the offset, and is read back as bytes. Only the first load of that cell is an int's.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) void sums(long n, long m, const int *offset, const float *x, float **out, const short *restrict table, short *restrict y) {
  for (long i = 0; i < n; i++) {
    int at = offset[i], bits;
    float s = 0;
    for (long j = 0; j < m; j++) s += x[at + j];
    *out[i] = s;
    memcpy(&bits, &offset[i], 4);
    y[i] = table[bits >> 16 & 255];
  }
}

float x[2000], *out[256];
short table[256], y[256];
volatile long n = 256, m = 200;

int main(void) {
  unsigned h = 0;
  void *cells = malloc(1024);
  for (int i = 0; i < 2000; i++) x[i] = i % 13;
  for (int call = 0; call < 20; call++) {
    for (int i = 0; i < 256; i++) ((int *)cells)[i] = table[i] = i, out[i] = (float *)cells + i;
    sums(n, m, cells, x, out, table, y);
    for (int i = 0; i < 256; i++) h = h * 31 + y[i];
  }
  printf("%08x\n", h);
}
