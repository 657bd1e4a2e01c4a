// flags: -O2 -march=x86-64-v3
// flags: -O2
// The only arithmetic is one relaxed sum, which is not -ffast-math: the clamp beside it must flush as the original does.
#include <stdio.h>
#include <string.h>
#include <xmmintrin.h>

enum { N = 4096 };
float in[N], weight[N], out[N], total;

__attribute__((noinline)) long keep(const unsigned char *wanted, long n) {
  long kept = 0;
  for (long i = 0; i < n; i++) {
    float x = in[i] < 0 ? -0.0f : in[i];
    if (wanted[i]) {
#pragma clang fp reassociate(on)
      weight[i] += 1;
      out[kept++] = x;
    }
  }
  return kept;
}

int main(void) {
  static unsigned char wanted[N];
  for (int i = 0; i < N; i++) in[i] = 1e-40f, wanted[i] = i * 2654435761u >> 31;
  _mm_setcsr(_mm_getcsr() | 0x8040);
  long kept = keep(wanted, N), denormals = 0;
  for (long i = 0; i < kept; i++) denormals += memcmp(&out[i], &in[0], sizeof(float)) == 0;
  printf("%ld\n", denormals);
}
