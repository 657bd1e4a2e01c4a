// flags: -O2 -march=x86-64-v3
// The call stands below the first load of a cell, but above the one that the first iteration is certain to make.
#include <errno.h>
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) void roots(float *out, const float *x, float **tables, const int *error, long n) {
  for (long i = 0; i < n; i++) {
    float before = x[i] > 1 ? tables[*error][i] : 0;
    float root = sqrtf(x[i]);
    out[i] = before + root + tables[*error][i];
  }
}

enum { N = 512 };
float table[N], out[N], x[N], *tables[EDOM + 1];

int main(void) {
  volatile int n = N;
  tables[EDOM] = table;
  x[0] = -1;
  errno = 1 << 30;
  roots(out, x, tables, &errno, n);
  printf("%d\n", errno);
}
