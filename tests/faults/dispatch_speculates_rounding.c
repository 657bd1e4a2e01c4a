// flags: -O2 -fno-math-errno
// A count of bits is costly in the baseline build, so its branch stays. For AVX2, LLVM would round the NaNs too.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

__attribute__((noinline))
int cells(int *restrict out, const float *restrict x, const int *restrict tag, int n) {
  int cell = 0;
  for (int i = 0; i < n; i++) {
    if (tag[i] < 0) return i;
    float v = x[i];
    if (v == v) cell = lrintf(v) + __builtin_popcount(tag[i]);
    out[i] = cell;
  }
  return -1;
}

int tag[1000], out[1000];
float x[1000];
int main(void) {
  for (int i = 0; i < 1000; i++) x[i] = i % 3 ? NAN : i;
  tag[501] = -1;
  int sum = 0;
  for (int call = 0; call < 20; call++) sum += cells(out, x, tag, 1000 - call);
  printf("%d %d %d\n", sum, out[500], fetestexcept(FE_INVALID));
}
