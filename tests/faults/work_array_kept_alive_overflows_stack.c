// flags: -O2 -march=x86-64-v3
// `row` and `other` share a stack slot until `row` loses its markers. The frame doubles, and 8 MB no longer suffice.
#include <stdio.h>

__attribute__((noinline)) void use(float *p) { __asm__ volatile("" ::"r"(p) : "memory"); }

__attribute__((noinline)) void descend(float *restrict out, const float *x, int n, int depth) {
  for (int i = 0; i < n; i++) {
    float row[4000];
    for (int j = 0; j < n; j++) row[j] = x[j * n + i];
    float sum = 0;
    for (int j = 0; j < n; j++) sum += row[j] * row[n - 1 - j];
    out[i] = sum;
  }
  {
    float other[4000];
    use(other);
  }
  if (depth) descend(out, x, n, depth - 1);
  use(out);
}

float out[40], x[1600];
volatile int size = 40;
int main(void) {
  for (volatile int i = 0; i < 1600; i++) x[i] = i % 100 * .17f;
  descend(out, x, size, 400);
  printf("%a\n", out[7]);
}
