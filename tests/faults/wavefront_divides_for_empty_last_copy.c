// flags: -O2 -march=x86-64-v3
// flags: -O2
// With the stride assumed to be one, the quotient is fixed in a wavefront's loop. The empty last row must not divide.
#include <fenv.h>
#include <stdio.h>

enum { N = 128 };
float a[N * N], y[N], z[N], d[N];

__attribute__((noinline)) void rows(long n, long inc, const float *a, float *restrict y) {
  for (long i = 0; i < n; i++) {
    float scale = d[i], s = 0;
    for (long j = i + 1; j < n; j++) {
      float q = 1 / (inc == 1 ? scale : a[j * inc]);
      s = s * 0.5f + y[j * inc] + (i & 2 ? q : -q);
      y[j * inc] = s * 0.25f;
    }
    z[i] = s + scale;
  }
}

int main(void) {
  volatile long inc = 1;
  for (volatile long n = N - 16; n <= N; n++) {
    for (int i = 0; i < N; i++) d[i] = n - 1 - i;
    feclearexcept(FE_ALL_EXCEPT);
    rows(n, inc, a, y);
    printf("%d", fetestexcept(FE_DIVBYZERO | FE_INVALID));
  }
}
