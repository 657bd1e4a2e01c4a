// flags: -O3 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// A row that is skipped stores beyond the marks of the others, and so changes the width of those after it.
#include <stdio.h>

__attribute__((noinline)) void sums(long n, long marked, const int *width, int *mark, float *restrict y,
                                    const float *restrict a, const int *restrict is_wanted) {
  for (long i = 0; i < n; i++) {
    int m = *width;
    if (is_wanted[i]) {
      float s = 0;
      for (long j = 0; j < m; j++) s += a[i * 200 + j];
      y[i] = s;
    }
    if (!is_wanted[i] | (i < marked)) mark[i] = 77;
  }
}

float a[256 * 200], y[256];
int mark[256], is_wanted[256];
volatile long n = 256, marked = 10;

int main(void) {
  for (int i = 0; i < 256 * 200; i++) a[i] = i % 13;
  for (int i = 0; i < 256; i++) is_wanted[i] = i != 49;
  unsigned h = 0;
  for (int call = 0; call < 20; call++) {
    mark[49] = 150;
    sums(n, marked, &mark[49], mark, y, a, is_wanted);
    for (int i = 0; i < 256; i++) h = h * 31 + (int)y[i];
  }
  printf("%08x\n", h);
}
