// flags: -O2 -march=x86-64-v3
// flags: -O2
// One step covers the outer loop, so each exponent is a constant. LLVM turns `pow(x, -1)` into `1 / x` and `pow(x, 2)`
// into `x * x`, with other bits than libm's. The recursion only turns the race off, as `no-race` does.
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) void weigh(double *restrict out, const float *x, double base, int n, int depth) {
  if (depth) weigh(out + 16, x + 1, base, n, depth - 1);
  for (int i = 0; i < 16; i++) {
    float sum = 0;
    for (int j = 0; j < n; j++) sum += x[j * 16 + i];
    out[i] = sum * pow(base, i - 1);
  }
}

double out[16];
float x[16 * 100];
volatile int rows = 100, levels = 0;
int main(void) {
  for (volatile int i = 0; i < 16 * 100; i++) x[i] = i * 7919 % 100 * .17f;
  unsigned hash = 0;
  for (int call = 0; call < 20000; call++) {
    weigh(out, x, 1 + call / 20011., rows, levels);
    for (int i = 0; i < 128; i++) hash = hash * 31 + ((volatile unsigned char *)out)[i];
  }
  printf("%x\n", hash);
}
