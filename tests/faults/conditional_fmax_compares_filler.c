// flags: -O2 -march=x86-64-v3
// flags: -O2
// The NaN that fills the skipped lanes of a final extreme meets a signalling comparison. The data hold no NaN.
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#define N 4096
float x[N], w[N], y[N], z[N];
int c[N], d[N];
__attribute__((noinline)) float f(int n, float m) {
  for (int i = 0; i < n; i++) if (c[i]) m = fmaxf(m, x[i]);
  return m;
}
int main(void) {
  for (int i = 0; i < N; i++) { x[i] = i + 2; c[i] = i % 3; }
  volatile int n = N;
  feclearexcept(FE_ALL_EXCEPT);
  volatile float r = f(n, 1);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}
