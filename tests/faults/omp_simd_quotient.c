// LLVM takes a chain of divisions for a product, and regroups it under a pragma.
// flags: -O2 -march=x86-64-v3 -fopenmp-simd
// flags: -O2 -fopenmp-simd
#include <stdio.h>

__attribute__((noinline)) void discount(int rows, int n, const float *restrict rate, float *restrict value) {
  for (int i = 0; i < rows; i++) {
    float factor = 1;
#pragma omp simd reduction(* : factor)
    for (int j = 0; j < n; j++) factor /= rate[i * n + j];
    value[i] = factor;
  }
}

float rate[128 * 200], value[128];

int main(void) {
  volatile int rows = 128, n = 200;
  for (int i = 0; i < 128 * 200; i++) rate[i] = 1 + (i * 37 % 101) / 9999.f;
  unsigned hash = 0;
  for (int call = 0; call < 20; call++) {
    discount(rows, n, rate, value);
    for (int i = 0; i < 128; i++) {
      unsigned bits;
      __builtin_memcpy(&bits, &value[i], 4);
      hash = hash * 31 + bits;
    }
  }
  printf("%x\n", hash);
}
