// flags: -O2 -march=x86-64-v3
// `j < end` holds in every counted iteration, but the loop loses its count, and runs once where that was negative.
#include <stdio.h>

__attribute__((noinline)) void walk(long n, long m, const float *restrict x, float *restrict y) {
  for (long i = 0; i < n; i++) {
    float s = x[i];
    long end = 4000 - 2 * i;
    do {
      long j = 0;
      do {
        s += 0.25f;
        if (j < end)
          for (long t = 0; t < m; t++) s = s * 1.001f + 0.01f;
        j += 2;
      } while (j < end);
      end += (int)i - i;
    } while (s < 40);
    y[i] = s;
  }
}

float x[2048], y[2048];
volatile long n = 2048, m = 2;
int main(void) {
  for (int i = 0; i < 2048; i++) x[i] = i % 17;
  walk(n, m, x, y);
  printf("%a %a\n", y[0], y[2040]);
}
