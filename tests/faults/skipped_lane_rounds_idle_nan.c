// flags: -O2 -march=x86-64-v3 -fno-math-errno
// flags: -O2 -fno-math-errno
// Needs LANEJAM=force. A skipped lane's product is an idle NaN, and LLVM may call `lrintf` before it tests that lane.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

float x[1024];
int is_used[1024], y[1024];

__attribute__((noinline)) void quantize(int n, int *restrict y) {
  for (int i = 0; i < n; i++) y[i] = is_used[i] ? lrintf(x[i] * 3) : 0;
}

int main(void) {
  volatile int n = 1024, i;
  for (i = 0; i < n; i++) x[i] = i * 0.5f, is_used[i] = i % 7;
  feclearexcept(FE_ALL_EXCEPT);
  quantize(n, y);
  printf("%d\n", fetestexcept(FE_INVALID));
}
