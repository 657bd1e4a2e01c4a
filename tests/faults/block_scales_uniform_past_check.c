// flags: -O2 -march=haswell
// flags: -O2
// `w * scale` overflows only in a row that an earlier check turns away.
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) _Noreturn void die(int k) {
  printf("check %d, overflow %d\n", k, fetestexcept(FE_OVERFLOW) != 0);
  exit(0);
}

#ifndef SCALE
#define SCALE scale
#endif

__attribute__((noinline)) void rows(int n, float *a, float *b, float *restrict out, float scale) {
  for (int i = 0; i < n; i++) {
    float w = b[i], v[8];
#pragma unroll
    for (int k = 0; k < 8; k++) v[k] = a[i * 16 + k];
#pragma unroll
    for (int k = 0; k < 8; k++)
      if (v[k] < 0) die(k);
    if (w > 1e30f) die(9);
#pragma unroll
    for (int k = 0; k < 8; k++)
      if (v[k] > w * SCALE) die(k + 10);
#pragma unroll
    for (int k = 0; k < 8; k++) out[i * 16 + 7 - k] = v[k] / 3 + w;
  }
}

float a[8000], b[8000], out[8000];

int main(void) {
  volatile int n = 400;
  volatile float scale = 4;
  b[5] = 3e38f;
  rows(n, a, b, out, scale);
}
