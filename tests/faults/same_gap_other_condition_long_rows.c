// flags: -O2 -march=haswell
// Two pairs of accesses have the same distance, but only the first has a condition that keeps it within its row.
#include <stdio.h>
#define W 5000
#define BACK 20
#define H 64
float cells[2 * H * W];

__attribute__((noinline)) void filter(float *a, long n) {
  for (long i = 1; i < n; i++) {
    float s = 0;
    for (long j = 0; j < W; j++) {
      float *p = a + 2 * (i * W + j);
      float left = j >= BACK ? p[-2 * BACK] : 0;
      s = s * .5f + left * .25f + p[1 - 2 * BACK] * .125f;
      p[0] = s + 1;
      p[1] = s + 2;
    }
  }
}

int main(void) {
  volatile long n = H;
  for (int i = 0; i < 2 * H * W; i++) cells[i] = i % 17;
  filter(cells, n);
  double sum = 0;
  for (int i = 0; i < 2 * H * W; i++) sum += cells[i];
  printf("%a\n", sum);
}
