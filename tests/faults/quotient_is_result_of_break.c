// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// A quotient from above an inner loop is used only as the result of a break from it.
#include <stdio.h>

__attribute__((noinline)) void search(float *restrict out, const float *restrict in, const float *restrict keys, int n) {
  for (int i = 0; i < n; i++) {
    float x = in[i], result = 1 / x, sum = 0;
    for (int j = 0;; j++) {
      if (keys[j] == x) break;
      sum += keys[j];
      if (sum > x) {
        result = sum;
        break;
      }
    }
    out[i] = result;
  }
}

float out[200], in[200], keys[200];

int main(void) {
  for (int i = 0; i < 200; i++) in[i] = i + 1, keys[i] = i * 3;
  volatile int n = 200;
  search(out, in, keys, n);
  printf("%g %g %g\n", out[2], out[5], out[150]);
}
