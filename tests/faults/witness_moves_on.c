// flags: -O2 -march=x86-64-v3
// An index stands still only if its forwarded step is right. The cell that scalar code has been seen to use is then another.
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) void track(long *step, long *other, long far, float *peaks, const float *x, long n) {
  long at = 0;
  for (long i = 0; i < n; i++) {
    *step = 0;
    *other = far;
    if (x[i] > 0) peaks[at] = fmaxf(peaks[at], x[i]);
    at += *step;
  }
}

enum { N = 4000 };
float x[N] = {7}, peak;

int main(void) {
  volatile long n = N, far = 1L << 40;
  long step;
  track(&step, &step, far, &peak, x, n);
  printf("%g\n", peak);
}
