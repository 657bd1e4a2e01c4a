// flags: -O2 -march=x86-64-v3
// A call replaces the `errno` that has just been stored, so the stored value must steer no load ahead of the guards.
#include <errno.h>
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) void roots(float *out, const float *x, float **tables, int *error, int unset, long n) {
  for (long i = 0; i < n; i++) {
    *error = unset;
    float root = sqrtf(x[i]);
    out[i] = root + tables[*error][i];
  }
}

enum { N = 512 };
float table[N], out[N], x[N], *tables[EDOM + 1];

int main(void) {
  volatile int n = N, unset = 1 << 30;
  tables[EDOM] = table;
  for (int i = 0; i < N; i++) x[i] = -1;
  roots(out, x, tables, &errno, unset, n);
  printf("%d\n", errno);
}
