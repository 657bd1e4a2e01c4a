// flags: -O2 -march=haswell -ffp-contract=fast
// `p` and `q` are stored side by side for the vector code. LLVM then makes their sums as one vector, and fuses none.
#include <stdio.h>

__attribute__((noinline)) void scale(int n, const float *restrict x, float *restrict y, const float *restrict w) {
  float p = (w[0] * w[2] + w[4]) / w[6], q = (w[1] + w[5]) / w[7];
  int count = 0;
  for (long i = 0; i < n; i++) {
    count += x[i] > 5;
    y[i] = count & 1 ? x[i] / p : q / x[i];
  }
}

float x[400], y[400], w[8];

int main(void) {
  volatile int n = 400;
  for (volatile int i = 0; i < 400; i++) x[i] = i % 13 + 1;
  unsigned hash = 0;
  for (int round = 0; round < 200; round++) {
    for (volatile int k = 0; k < 8; k++) w[k] = 1 + (round * 31 + k * 17) % 97 * .0137f;
    scale(n, x, y, w);
    for (int i = 0; i < sizeof y; i++) hash = hash * 31 + ((volatile unsigned char *)y)[i];
  }
  printf("%x\n", hash);
}
