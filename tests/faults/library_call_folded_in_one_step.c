// flags: -O2 -march=x86-64-v3
// flags: -O2
// One step covers the whole outer loop, so each call has a constant argument. LLVM folds it, with other bits than libm's.
// The recursion only turns the race off, as `no-race` does.
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) void weigh(float *restrict out, const float *x, int n, int depth) {
  if (depth) weigh(out + 16, x + 1, n, depth - 1);
  for (int i = 0; i < 16; i++) {
    float sum = 0;
    for (int j = 0; j < n; j++) sum += x[j * 16 + i];
    out[i] = sum * sinhf(i * .13f);
  }
}

float out[16], x[16 * 400];
volatile int rows = 400, levels = 0;
int main(void) {
  for (volatile int i = 0; i < 16 * 400; i++) x[i] = i * 7919 % 100 * .17f;
  unsigned hash = 0;
  for (int call = 0; call < 2000; call++) {
    weigh(out, x, rows, levels);
    for (int i = 0; i < 64; i++) hash = hash * 31 + ((volatile unsigned char *)out)[i];
  }
  printf("%x\n", hash);
}
