// flags: -O2 -march=x86-64-v4
// flags: -O2 -march=x86-64-v3
// The source chooses a divisor or a factor of one. LLVM must not operate on the other in all lanes and choose afterwards.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) int keep(float *restrict out, const float *x, const float *y, int n) {
  int m = 0;
  for (int i = 0; i < n; i++) {
    float q = x[i] / (y[i] != 0 ? y[i] : 1);
    if (q > 40) out[m++] = q;
  }
  return m;
}

__attribute__((noinline)) int keep_whole(int *restrict out, const float *x, const float *y, int n) {
  int m = 0;
  for (int i = 0; i < n; i++) {
    int q = x[i] / (y[i] != 0 ? y[i] : 1);
    if (q > 40) out[m++] = q;
  }
  return m;
}

enum { N = 4000 };
float x[N], y[N], out[N];
int whole[N];

int main(void) {
  volatile int n = N;
  for (int i = 0; i < N; i++) x[i] = 100, y[i] = i % 5;
  int m = keep(out, x, y, n);
  printf("%d %d\n", m, fetestexcept(FE_INVALID | FE_DIVBYZERO));
  m = keep_whole(whole, x, y, n);
  printf("%d %d\n", m, fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
