// flags: -O2 -march=x86-64-v3
// flags: -O2
// The first few words are not full, so the position is no induction of the nest.
#include <stdio.h>
#include <stdint.h>
__attribute__((noinline)) void pack(uint32_t *restrict out, const int *restrict x, long words, long odd, long m) {
  long at = 0;
  for (long w = 0; w < words; w++) {
    long len = w < odd % 7 ? m : 32;
    uint32_t bits = 0;
    long j = 0;
    do bits |= (uint32_t)(x[at + j] > 0) << j; while (++j != len);
    out[w] = bits;
    at += len;
  }
}
enum { W = 100000 };
int x[W * 32];
uint32_t out[W];
int main(void) {
  uint32_t s = 1;
  for (long i = 0; i < W * 32; i++) x[i] = s = s * 1664525 + 1013904223;
  for (long odd = 0; odd < W; odd += 50 + odd / 4) {
    pack(out, x, W, odd, 5);
    uint32_t h = 0;
    for (long i = 0; i < W; i++) h = h * 31 + out[i];
    printf("%x\n", h);
  }
}
