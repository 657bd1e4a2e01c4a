// flags: -O2 -march=x86-64-v3
// `*error` is `errno`, which is a valid index only after `sqrtf` has set it. So the table may not be read before the loop.
#include <errno.h>
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) void roots(float *out, const float *x, float **tables, int *error, long n) {
  for (long i = 0; i < n; i++) {
    float root = sqrtf(x[i]);
    out[i] = root + tables[*error][i];
  }
}

float table[512], out[512], x[512], *tables[64];
int main(void) {
  tables[EDOM] = table;
  x[0] = -1;
  errno = 1 << 30;
  roots(out, x, tables, &errno, 512);
  printf("%d\n", errno);
}
