// flags: -O2 -march=x86-64-v3
// flags: -O2 -march=x86-64-v4
// A stored choice is also what the first flag of a word tests, for which it has to be computed over all the elements.
#include <stdio.h>

static inline float limited(float v) { return v > 0 ? (1 / v + 2 / (v + 1)) / (v + 3) : 0; }

__attribute__((noinline)) void mark(long n, const float *restrict x, float least, unsigned char *restrict bits,
                                    float *restrict y) {
  for (long i = 0; i < n; i++) {
    y[i] = limited(x[8 * i]);
    unsigned char word = 0;
    for (int k = 0; k < 8; k++) word |= (limited(x[8 * i + k]) > least) << k;
    bits[i] = word;
  }
}

enum { N = 1000 };
float x[8 * N], y[N];
unsigned char bits[N];

int main(void) {
  volatile long n = N;
  for (int i = 0; i < 8 * N; i++) x[i] = i % 13 - 6;
  mark(n, x, 0.1f, bits, y);
  unsigned hash = 0;
  for (int i = 0; i < N; i++) hash = hash * 31 + bits[i] + (unsigned)(y[i] * 1000);
  printf("%u\n", hash);
}
