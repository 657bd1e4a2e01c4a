// flags: -O2 -march=haswell
// flags: -O2
// flags: -O2 -march=skylake-avx512
// `*scale` is loaded once for the nest, so `1 / *scale` no longer changes in any loop. It must still stay inside the
// inner loop, which this input never enters.
#include <fenv.h>
#include <stdio.h>

enum { N = 512, M = 256, L = 8 };
float a[M * N], y[N], trace[L * N], weight[L], scale;
int wanted[M];

__attribute__((noinline)) void sums(long n, long m, long l, float *y, float *trace, const float *a,
                                    const float *weight, const float *scale, const int *wanted) {
  for (long i = 0; i < n; i++) {
    float s = 0;
    for (long k = 0; k < m; k++) {
      s += a[k * n + i] + *scale;
      if (wanted[k])
        for (long j = 0; j < l; j++) {
          s += weight[j] + 1 / *scale;
          trace[j * n + i] = s;
        }
    }
    y[i] = s;
  }
}

int main(void) {
  volatile long n = N, m = M, l = L;
  for (int i = 0; i < M * N; i++) a[i] = i % 7;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) sums(n, m, l, y, trace, a, weight, &scale, wanted);
  printf("%g, divide by zero: %d\n", y[5], fetestexcept(FE_DIVBYZERO) != 0);
}
