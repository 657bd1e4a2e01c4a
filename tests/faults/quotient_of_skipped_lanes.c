// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// flags: -O2
// LLVM moves a shuffle that both operands share below their operation, which then works on the lanes that it left out.
#include <fenv.h>
#include <stdio.h>

// The fourth field is never read.
__attribute__((noinline)) void ratios(long n, const float *a, const float *b, float *out) {
  for (long i = 0; i < n; i++, a += 16, b += 16, out += 12)
    for (int p = 0; p < 4; p++)
      for (int k = 0; k < 3; k++) out[3 * p + k] = a[4 * p + k] / b[4 * p + k];
}

// The fourth field is read, but not divided.
__attribute__((noinline)) void mixed(long n, const float *a, const float *b, float *out) {
  for (long i = 0; i < n; i++, a += 16, b += 16, out += 16)
    for (int p = 0; p < 4; p++)
      for (int k = 0; k < 4; k++) out[4 * p + k] = k == 3 ? a[4 * p + k] + b[4 * p + k] : a[4 * p + k] / b[4 * p + k];
}

float a[16000], b[16000], out[16000];
volatile long n = 1000;

static void show_flags(void (*kernel)(long, const float *, const float *, float *)) {
  feclearexcept(FE_ALL_EXCEPT);
  for (int round = 0; round < 300; round++) kernel(n, a, b, out);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}

int main(void) {
  for (int i = 0; i < 16000; i++) a[i] = b[i] = i % 4 == 3 ? 0 : 2;
  show_flags(ratios);
  show_flags(mixed);
}
