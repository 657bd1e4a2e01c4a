// flags: -O3 -march=x86-64-v3
// The probe scans `rows` in the innermost loop, so no rewrite may remove that loop from under it.
#include <stdint.h>
#include <stdio.h>

__attribute__((noinline)) void update(int64_t n, int64_t m, int64_t depth, int64_t step, int **rows, int *b, int *c) {
  for (int64_t i = 0; i < n; i++)
    for (int64_t j = i; j < i + m; j++) {
      c[i * step + j] = -c[i * step + j];
      for (int64_t k = depth - 1; k >= i + 1; k--) c[i * step + j] += rows[k][i] * b[k * m + j];
    }
}

int a[40][40], b[4096], c[8192], *rows[40];
int main(void) {
  for (volatile int i = 0; i < 1600; i++) a[i / 40][i % 40] = i % 7, b[i] = i % 5, rows[i % 40] = a[i % 40];
  update(40, 64, 30, 128, rows, b, c);
  unsigned hash = 0;
  for (volatile int i = 0; i < 8192; i++) hash = hash * 31 + c[i];
  printf("%x\n", hash);
}
