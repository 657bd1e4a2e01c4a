// flags: -O2 -march=x86-64-v3
// flags: -O2
// flags: -O3 -march=x86-64-v4
// A test is decided while its loop still has a count. The loop then loses it, and the need that `phase` does not wrap
// is checked only for the guessed 16 iterations.
#include <stdio.h>
__attribute__((noinline)) void f(int n, int m, const float *restrict x, const float *restrict w, float *restrict y) {
  for (int i = 0; i < n; i++) {
    float s = 0, v = x[i];
    long k = 40;
    do {
      unsigned phase = 0;
      long j = 0;
      do {
        if ((int)phase >= 0) {
          for (int l = 0; l < m; l++) s += w[l] * v;
        }
        phase += 100000000;
      } while (++j != k);
      k++;
    } while (s < 5000);
    y[i] = s;
  }
}
float x[1000], w[16], y[1000];
volatile int n = 1000, m = 16;
int main(void) {
  for (int i = 0; i < 1000; i++) x[i] = 1 + i % 7 * 0.125f;
  for (int l = 0; l < 16; l++) w[l] = 1 + l % 3;
  double total = 0;
  for (int round = 0; round < 20; round++) {
    f(n, m, x, w, y);
    for (int i = 0; i < 1000; i++) total += y[i];
  }
  printf("%.1f\n", total);
}
