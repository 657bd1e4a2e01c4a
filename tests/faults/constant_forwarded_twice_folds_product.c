// flags: -O2 -march=x86-64-v3
// Behind the overlap checks a constant passes through two arrays, and its product is folded.
#include <stdio.h>

enum { ROWS = 64, COLUMNS = 524 };
float matrix[ROWS * COLUMNS], weights[COLUMNS], second[COLUMNS + 2];
float first[COLUMNS + 2];

__attribute__((noinline)) void add_rows(long rows, long columns, const float *a, float *x, float *y, float *z) {
  for (long j = 0; j < rows; j++) {
    for (long i = 0; i < columns; i++) {
      float e = a[j * columns + i];
      y[i] = 0.7f;
      x[i] -= e;
      z[i] = y[i] + 1;
      y[i] = e;
      x[i] = z[i] * 0.3f - x[i];
    }
  }
}

int main(void) {
  for (volatile int i = 0; i < ROWS * COLUMNS; i++) matrix[i] = i % 101 / 107.0f;
  for (volatile int i = 0; i < COLUMNS; i++) weights[i] = 1 + i % 13 / 3.0f;
  add_rows(ROWS, COLUMNS, matrix, weights, first, second);
  double totals[2] = {0, 0};
  for (int i = 0; i < COLUMNS; i++) totals[0] += first[i] + (double)weights[i], totals[1] += second[i];
  printf("%a %a\n", totals[0], totals[1]);
}
