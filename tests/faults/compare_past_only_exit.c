// flags: -O2 -march=x86-64-v3
// flags: -O2
// The loop's only exit reads a maximum. Lanes past it compare NaNs that the source never reads.
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#define N 4096
float x[N], y[N];
__attribute__((noinline)) long f(const float *restrict x, float *restrict y, float m, float top) {
  long i = 0;
  do {
    m = x[i] > m ? x[i] : m;
    y[i++] = m;
  } while (m != top);
  return i;
}
int main(void) {
  int flags = 0;
  for (int end = 3000; end < 3016; end++) {
    for (int i = 0; i < N; i++) x[i] = i <= end ? i : NAN;
    feclearexcept(FE_ALL_EXCEPT);
    volatile long r = f(x, y, -1, end);
    flags |= fetestexcept(FE_INVALID);
  }
  printf("%d\n", flags);
}
