// flags: -O2 -march=x86-64-v3
// flags: -O2
// A NaN that the last iteration resets an extreme to is never compared by the source.
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#define N 4096
float x[N], w[N], y[N], z[N];
int c[N], d[N];
__attribute__((noinline)) float f(int n, float m) {
  for (int i = 0; i < n; i++) {
    float v = w[i];
    m = x[i] > m ? x[i] : m;
    y[i] = m;
    m = c[i] ? v : m;
  }
  return m;
}
int main(void) {
  for (int i = 0; i < N; i++) { x[i] = i + 10; c[i] = i == N - 1; w[i] = NAN; }
  volatile int n = N;
  feclearexcept(FE_ALL_EXCEPT);
  volatile float r = f(n, 1);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}
