// flags: -O2 -march=x86-64-v3
// flags: -O3
// An array of variable length does not exist while a plan runs, so a block may not store to it.
#include <stdint.h>
#include <stdio.h>

static const uint8_t zigzag[64] = {0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
                                   41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
                                   30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};

__attribute__((noinline)) void dequantize(long blocks, int size, const int16_t *in, const int16_t *steps, int16_t *out) {
  for (long b = 0; b < blocks; b++, in += 64, out += 64) {
    int16_t work[size];
    for (int i = 0; i < 64; i++) work[size - 64 + zigzag[i]] = in[i] * steps[i];
    for (int i = 0; i < 64; i++) out[i] = work[size - 64 + i] >> 1;
  }
}

int16_t in[6400], steps[64], out[6400];
volatile int blocks = 100, size = 64;

int main(void) {
  unsigned hash = 0;
  for (int i = 0; i < 6400; i++) in[i] = i % 99, steps[i % 64] = i % 7;
  for (int round = 0; round < 300; round++) dequantize(blocks, size, in, steps, out);
  for (int i = 0; i < 6400; i++) hash = hash * 31 + out[i];
  printf("%u\n", hash);
}
