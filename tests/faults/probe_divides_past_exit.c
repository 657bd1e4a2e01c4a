// flags: -O3 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// The last record has no weight, and the loop leaves before it divides by that.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) void sums(long n, long m, float *restrict y, const float *restrict a,
                                    const float *restrict weight, const int *restrict is_last, float *restrict seen) {
  for (long i = 0; i < n; i++) {
    float w = seen[i] = weight[i];
    if (is_last[i]) break;
    float r = 1 / w;
    if (r > 0.01f) {
      float s = 0;
      for (long j = 0; j < m; j++) s += a[i * m + j] * r;
      y[i] = s;
    }
  }
}

float a[256 * 200], y[256], weight[256], seen[256];
int is_last[256];
volatile long n = 256, m = 200;

int main(void) {
  for (int i = 0; i < 200; i++) weight[i] = 2;
  is_last[200] = 1;
  for (int call = 0; call < 20; call++) sums(n, m, y, a, weight, is_last, seen);
  printf("divide-by-zero %d\n", fetestexcept(FE_DIVBYZERO) != 0);
}
