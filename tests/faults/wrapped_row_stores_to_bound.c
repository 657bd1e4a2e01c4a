// flags: -O3 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// One row's 16-bit slot wraps around, and its store then changes the width of the rows after it.
#include <stdio.h>

__attribute__((noinline)) void sums(long n, short first, const int *width, int *out, const float *restrict a,
                                    const unsigned char *restrict slot, const int *restrict start) {
  for (long i = 0; i < n; i++) {
    int m = *width;
    float s = 0;
    if (start[i] > 256 * 200 - m) break;
    for (long j = 0; j < m; j++) s += a[start[i] + j];
    out[(short)(first + slot[i])] = s;
    first++;
  }
}

float a[256 * 200];
int out[65536], start[256];
unsigned char slot[256];
volatile long n = 256;
volatile short first = 32500;

int main(void) {
  for (int i = 0; i < 256 * 200; i++) a[i] = i % 2;
  for (int i = 0; i < 256; i++) start[i] = i * 200;
  slot[49] = 220;
  unsigned h = 0;
  for (int call = 0; call < 20; call++) {
    out[1] = 150;
    sums(n, first, &out[1], out + 32768, a, slot, start);
    for (int i = 0; i < 256; i++) h = h * 31 + out[32768 + 32500 + i];
  }
  printf("%08x\n", h);
}
