// flags: -O2 -march=x86-64-v3
// flags: -O2
// The last step moves back over finished columns. They now hold NaNs, which the source never compares.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

enum { N = 203, M = 200 };
float samples[M * N], peak[N];

// Takes the peak of each column, and marks its samples as missing.
__attribute__((noinline)) void drain(long n, long m, float *restrict peak, float *restrict samples) {
  for (long j = 0; j < n; j++) {
    float top = 0;
    for (long k = 0; k < m; k++) {
      float sample = samples[k * n + j];
      top = sample > top ? sample : top;
      samples[k * n + j] = NAN;
    }
    peak[j] = top;
  }
}

int main(void) {
  volatile long n = N, m = M;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) {
    for (int i = 0; i < M * N; i++) samples[i] = i % 7;
    drain(n, m, peak, samples);
  }
  printf("%g, invalid: %d\n", peak[N - 1], fetestexcept(FE_INVALID) != 0);
}
