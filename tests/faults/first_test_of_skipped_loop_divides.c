// flags: -O2 -march=x86-64-v3
// flags: -O2
// A load below a `break` is promoted under the first iteration's test. That must not divide if no row enters the loop.
#include <fenv.h>
#include <stdio.h>

enum { N = 64 };
float term[N], sum[N];
int is_on[N];

__attribute__((noinline)) void series(long n, float start, float ratio) {
  for (long i = 0; i < n; i++) {
    float s = 0, z = start;
    if (is_on[i])
      for (int k = 0; k < 100; k++) {
        z /= ratio;
        if (z < 1) break;
        s = s * z + term[i];
      }
    sum[i] = s;
  }
}

volatile long size = N;
volatile float one = 1, unset;

int main(void) {
  feclearexcept(FE_ALL_EXCEPT);
  series(size, one, unset);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
