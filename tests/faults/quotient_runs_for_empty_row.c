// flags: -O2 -march=haswell
// flags: -O2
// flags: -O2 -march=skylake-avx512
// `mask[i]` is loaded once for its row, so the quotient moves in front of the inner loop, and an empty row must not
// divide. The divisor is further from its load than the search for invariants looks.
#include <fenv.h>
#include <stdio.h>

enum { N = 2048, M = 64 };
float value[N * M], y[N];
float mask[N];
long first[N + 1];

static inline int mixed(float number) {
  unsigned x = (union { float number; unsigned bits; }){number}.bits;
  x ^= x >> 16;
  x *= 0x45d9f3b;
  x ^= x >> 15;
  x *= 0x45d9f3b;
  x ^= x >> 16;
  return x;
}

__attribute__((noinline)) void means(long n, float *y, const float *value, const float *mask, const long *first) {
  for (long i = 0; i < n; i++) {
    y[i] = mask[i];
    for (long e = first[i]; e < first[i + 1]; e++) y[i] += value[e] + 1.0f / mixed(mask[i]);
  }
}

int main(void) {
  volatile long n = N;
  for (int i = 0; i < N; i++) {
    mask[i] = i % 50 == 49 ? 0 : M - i % 3;
    first[i + 1] = first[i] + (long)mask[i];
  }
  for (int i = 0; i < N * M; i++) value[i] = i % 7;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) means(n, y, value, mask, first);
  printf("%g, divide by zero: %d\n", y[5], fetestexcept(FE_DIVBYZERO) != 0);
}
