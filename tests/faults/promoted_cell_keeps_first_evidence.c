// flags: -O2 -march=x86-64-v3
// One cell is read as an `int`, in the first row only, and as any type. What is known of one load does not hold for the other.
#include <stdio.h>
#include <stdlib.h>

typedef int __attribute__((may_alias)) any_int;

__attribute__((noinline)) void chain(long n, long m, void *cells, const int *a, int *out) {
  for (long i = 0; i < n; i++) {
    float sum = 0;
    for (long j = 0; j < m; j++) {
      if (8 * i + j < 5) sum += ((int *)cells)[i];
      out[j * n + i] = j;
      sum = sum * 0.5f + ((((any_int *)cells)[i] >> 12) ^ a[j * n + i]);
    }
    ((float *)cells)[i + 1] = sum;
  }
}

enum { N = 64, M = 64 };
int a[N * M], out[N * M];

int main(void) {
  volatile long n = N, m = M;
  float *cells = calloc(N + 1, sizeof *cells);
  chain(n, m, cells, a, out);
  printf("%a %a\n", cells[2], cells[N]);
}
