// flags: -O3 -march=x86-64-v3
// One sum may be regrouped, which says nothing of `w[j] * 0.1f`. LLVM unrolls the inner loop and rounds that product.
#include <stdio.h>
#include <string.h>

#define EIGHT(b) b + 1.1f, b + 2.3f, b + 3.7f, b + 4.9f, b + 5.3f, b + 6.1f, b + 7.7f, b + 8.3f
#define MANY(b) EIGHT(b), EIGHT(b + 1), EIGHT(b + 2), EIGHT(b + 3)
static const float w[128] = {MANY(0), MANY(4), MANY(8), MANY(12)};

static float relaxed_sum(float a, float b) {
#pragma clang fp reassociate(on)
  return a + b;
}

__attribute__((noinline)) void squares(int n, const float *restrict x, float *restrict acc, float *restrict y) {
  for (int i = 0; i < n; i++) {
    y[i] = relaxed_sum(y[i], x[i]);
    for (int j = 0; j < 128; j++) {
      float t = w[j] * 0.1f + x[i];
      acc[j] += t * t;
    }
  }
}

float x[64], y[64], acc[128];
volatile int n = 64;
int main(void) {
  for (int i = 0; i < 64; i++) x[i] = -0.03f * i;
  squares(n, x, acc, y);
  unsigned hash = 0, bits;
  for (int j = 0; j < 128; j++) memcpy(&bits, acc + j, 4), hash = hash * 31 + bits;
  printf("%x\n", hash);
}
