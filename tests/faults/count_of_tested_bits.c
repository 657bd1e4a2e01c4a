// flags: -O2 -march=x86-64-v3
// The first bytes are not full, so the count of flags is no induction, although it is one where all tests hold.
#include <stdio.h>

__attribute__((noinline)) long pack(unsigned char *restrict out, const int *x, long n, long first) {
  long count = 0;
  for (long i = 0; i < n; i += 8) {
    unsigned byte = 0;
    for (int j = 0; j < 8; j++) {
      if (i + j >= first) {
        byte |= (x[i + j] > 0) << j;
        count++;
      }
    }
    out[i / 8] = byte;
  }
  return count;
}

enum { BYTES = 100000 };
int x[8 * BYTES];
unsigned char out[BYTES];

int main(void) {
  unsigned seed = 1;
  for (long i = 0; i < 8 * BYTES; i++) {
    seed = seed * 1664525 + 1013904223;
    x[i] = (int)seed;
  }
  for (long first = 0; first < 8 * BYTES; first += 3 + first / 2)
    printf("%ld\n", pack(out, x, 8 * BYTES, first));
}
