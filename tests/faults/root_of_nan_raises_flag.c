// The square root of a quiet NaN raises no flag. The test for a negative argument must not raise one either.
// flags: -O3 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// flags: -O3
#include <fenv.h>
#include <math.h>
#include <stdio.h>
__attribute__((noinline)) void roots(long n, const float *restrict x, float *restrict y) {
  for (long i = 0; i < n; i++) y[i] = sqrtf(x[i]);
}
float x[4096], y[4096];
int main(void) {
  x[1000] = NAN;
  for (int call = 0; call < 20; call++) {
    feclearexcept(FE_ALL_EXCEPT);
    roots(4096, x, y);
    printf("%d", fetestexcept(FE_INVALID));
  }
  puts("");
}
