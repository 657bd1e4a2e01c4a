// flags: -O2 -march=x86-64-v3
// flags: -O2
// With the stride assumed to be one, a loop's result is fixed and moves below it. An empty row must not divide.
#include <fenv.h>
#include <stdio.h>

enum { N = 128 };
float x[2 * N], y[N], d[N];
int last[N];

__attribute__((noinline)) void rows(long n, long inc, const float *x, float *restrict y) {
  for (long i = 0; i < n; i++) {
    float scale = d[i];
    int t = 0;
    for (long j = 0; j < i; j++) {
      float s = t;
      for (long k = 0; k < n; k++) s += x[(j + k) * inc];
      y[j * inc] += s;
      t = 1000 / (inc == 1 ? scale : x[j * inc]);
    }
    last[i] = t + (scale > 3);
  }
}

int main(void) {
  volatile long n = N, inc = 1;
  for (int i = 0; i < N; i++) d[i] = i;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) rows(n, inc, x, y);
  printf("%g, flags: %d\n", y[77], fetestexcept(FE_DIVBYZERO | FE_INVALID));
}
