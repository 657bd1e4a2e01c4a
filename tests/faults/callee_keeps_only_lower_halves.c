// flags: -O2
// flags: -O2 -DCONVENTION=intel_ocl_bicc
// flags: -O2 -DCONVENTION=no_caller_saved_registers
// flags: -O2 -march=x86-64-v3
// flags: -O2 -march=x86-64-v4
// A callee that promises to keep vector registers loses their upper halves, on which vector code around the call would count.
#include <stdio.h>

#ifndef CONVENTION
#define CONVENTION preserve_all
#endif

__attribute__((target("avx2"), const, noinline)) int digest(int n) {
  unsigned sum = 0;
  for (int i = 0; i < n; i++) sum += i * i ^ n;
  return sum & 255;
}

__attribute__((CONVENTION, const, noinline)) int slow_path(int n) { return digest(n); }

__attribute__((noinline)) void hold(int *restrict y, const int *restrict x, int n) {
  int last = 0;
  for (int i = 0; i < n; i++) {
    if (x[i] > 990) last = slow_path(x[i]);
    y[i] = last * 77 + x[i];
  }
}

enum { N = 4000 };
int x[N], y[N];

int main(void) {
  for (int i = 0; i < N; i++) x[i] = i * 7919 % 1000;
  unsigned hash = 0;
  for (int round = 0; round < 20; round++) {
    hold(y, x, N);
    for (int i = 0; i < N; i++) hash = hash * 31 + y[i];
  }
  printf("%u\n", hash);
}
