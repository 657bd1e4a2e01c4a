// flags: -O2 -march=haswell
// flags: -O2
// The back end takes -0 for the 0 of the comparison and makes the scalar choice a `maxss`, which flushes a denormal.
#include <stdio.h>
#include <string.h>
#include <xmmintrin.h>

enum { DENORMALS_ARE_ZERO = 0x40 };

__attribute__((noinline)) int clamp(int n, const float *restrict in, const int *restrict keep, float *restrict out) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (keep[i]) out[count++] = in[i] < 0 ? -0.0f : in[i];
  return count;
}

float in[4000], out[4000];
int keep[4000];

int main(void) {
  volatile int n = 4000;
  for (int i = 0; i < 4000; i++) in[i] = 1e-40f, keep[i] = i * i % 7 < 2;
  _mm_setcsr(_mm_getcsr() | DENORMALS_ARE_ZERO);
  long total = 0;
  for (int round = 0; round < 100; round++)
    for (int i = clamp(n, in, keep, out); i--;) {
      unsigned bits;
      memcpy(&bits, &out[i], sizeof bits);
      total += bits;
    }
  printf("%ld\n", total);
}
