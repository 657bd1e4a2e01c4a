// flags: -O3 -march=x86-64-v3
// flags: -O2
// flags: -O3 -march=x86-64-v4 -mprefer-vector-width=512
// With a single row there is no gap between rows to fill, and so no factor.
#include <stdio.h>

__attribute__((noinline)) void rows(long last, long m, int *restrict y, const int *restrict a, int *restrict gaps,
                                    const int *restrict factor) {
  for (long i = 0;; i++) {
    for (long j = 0; j < m; j++) y[i * m + j] = a[i * m + (j ? j - 1 : 0)] + a[i * m + (j + 1 < m ? j + 1 : j)];
    if (i == last) break;
    for (long j = 0; j < m; j++) gaps[i * m + j] = a[i * m + (j + 1) % m] * *factor;
  }
}

int a[60000], y[60000], gaps[60000];
volatile long last = 0, m = 60000;
const int *volatile factor;

int main(void) {
  for (int i = 0; i < 60000; i++) a[i] = i;
  for (int call = 0; call < 300; call++) rows(last, m, y, a, gaps, factor);
  printf("%d\n", y[100]);
}
