// flags: -O2 -march=x86-64-v3
// flags: -O2
// The old value of a private scalar is replaced by zero, and a quotient that runs in every iteration divides by it.
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#define N 4096
float x[N], w[N], y[N], z[N];
int c[N], d[N];
__attribute__((noinline)) float f(int n, float m) {
  for (int i = 0; i < n; i++) {
    float v = x[i];
    int a = c[i] > 0, b = d[i] > 0;
    m = (a | b) ? v : m;
    float q = w[i] / m;
    y[i] = a ? q : 0;
    z[i] = b ? q : 1;
  }
  return m;
}
int main(void) {
  for (int i = 0; i < N; i++) { x[i] = i + 1; w[i] = 3; c[i] = i % 3; d[i] = i % 5; }
  volatile int n = N;
  feclearexcept(FE_ALL_EXCEPT);
  volatile float r = f(n, 1);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}
