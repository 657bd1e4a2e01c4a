// flags: -O3 -march=icelake-server
// flags: -O3 -march=x86-64-v4
// LLVM 22 merges `vpmovd2m` and `kmov` into one instruction, although a later comparison still reads the mask.
#include <stdint.h>
#include <stdio.h>

__attribute__((noinline)) void fill(uint64_t n, const float *restrict source, const float *restrict x,
                                    const uint64_t *restrict words, float *restrict out, const float *restrict y) {
  float held = 0;
#pragma clang loop vectorize_width(4)
  for (uint64_t i = n; i;) {
    i--;
    if (y[i] == y[i] && x[i] == x[i]) {
      if (words[i >> 6]) held = source[1];
      out[i] = held;
    }
  }
}

int main(void) {
  enum { N = 1000 };
  static float source[2] = {1, 7}, x[N], y[N], out[N];
  static uint64_t words[N / 64 + 1];
  for (int i = 0; i < N; i++) x[i] = i % 7 == 5 ? __builtin_nanf("") : i, words[i / 64] = 1;
  __typeof__(fill) *volatile opaque = fill;
  opaque(N, source, x, words, out, y);
  for (int i = 0; i < N; i++) printf("%g\n", out[i]);
}
