// flags: -O2 -march=x86-64-v3
// flags: -O2
// A wrong guess takes a NaN that the source never takes, and compares it with a signalling comparison.
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#define N 4096
float x[N], w[N], y[N], z[N];
int c[N], d[N];
__attribute__((noinline)) float f(int n, float m) {
  for (int i = 0; i < n; i++) {
    float v = w[i];
    m = m == z[i] ? v : m;
    m = x[i] > m ? x[i] : m;
    y[i] = m;
  }
  return m;
}
int main(void) {
  for (int i = 0; i < N; i++) { x[i] = i + 10; z[i] = i + 7; w[i] = NAN; }
  volatile int n = N;
  feclearexcept(FE_ALL_EXCEPT);
  volatile float r = f(n, 1);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}
