// flags: -O2 -march=x86-64-v3
// flags: -O2
// A request to vectorize waits in the follow-up of a request to distribute, and then lets LLVM regroup a sum.
#include <stdio.h>

__attribute__((noinline)) void add_rows(float *y, int *t, int *u, const float *x, int n, int m) {
  for (long i = 0; i < n; i++) {
    float sum = 0;
#pragma clang loop distribute(enable) vectorize(enable)
    for (long j = 0; j < m; j++) {
      t[i * 128 + j + 1] = t[i * 128 + j] * 3 % 101 + 1;
      u[i * 128 + j] = j;
      sum += x[i * m + j];
    }
    y[i] = sum;
  }
}

float x[10000], y[100];
int t[128 * 100], u[128 * 100];

int main(void) {
  for (int i = 0; i < 10000; i++) x[i] = 1.f / (i % 97 + 1);
  add_rows(y, t, u, x, 100, 100);
  printf("%a %a %a\n", y[0], y[50], y[99]);
}
