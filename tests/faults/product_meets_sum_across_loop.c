// flags: -O2 -march=x86-64-v3 -ffp-contract=fast
// flags: -O3 -march=x86-64-v3 -ffp-contract=fast
// Stock LLVM turns both loops into straight code, so a product above them is fused with a sum below them.
#include <stdio.h>
__attribute__((noinline)) void kernel(int *restrict out, const int *restrict a, int *restrict t, float x, float y, float z, float *restrict r, int c) {
  float p = x * y;
  if (c) out[1] = 1; else out[1] = 2;
  for (int i = 0; i < 64; i++) t[i] = t[i] * 3 & 255;
  int last = -1;
  for (int i = 0; i < 128; i++) if (a[i] > 5) last = i;
  out[0] = last;
  *r = p + z;
  if (last == 3) puts("three");
}
int a[128], t[64], out[2];
int main(void) {
  volatile float x = 0.1f, y = 10, z = -1;
  volatile int c = 0;
  float r;
  for (int i = 0; i < 128; i++) a[i] = i % 11;
  for (int i = 0; i < 2000; i++) kernel(out, a, t, x, y, z, &r, c);
  printf("%a %d\n", r, out[0]);
}
