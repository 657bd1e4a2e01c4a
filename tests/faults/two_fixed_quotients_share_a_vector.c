// flags: -O2 -march=haswell
// flags: -O2
// The two quotients are stored side by side for the vector code, so LLVM divides them as one vector with 0 / 0 above.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) void ramp(int n, const float *restrict x, float *restrict y, float g, float h, float u, float v) {
  int m = 0;
  for (long i = 0; i < n; i++) {
    m += x[i] > 5;
    y[i] = m * (g / h) + u / v;
  }
}

float x[400], y[400];

int main(void) {
  volatile int n = 390;
  volatile float g = 3, h = 5, u = 7, v = 9;
  for (volatile int i = 0; i < 400; i++) x[i] = i % 13 + 1;
  for (int round = 0; round < 100; round++) ramp(n, x, y, g, h, u, v);
  printf("invalid %d\n", fetestexcept(FE_INVALID) != 0);
}
