// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// A test of a variable array's address must not become a guard, which has null in its place.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

float out[200], in[200 * 30];

__attribute__((noinline, noreturn)) void refuse(void) {
  printf("refused, with out[0] = %g\n", out[0]);
  exit(0);
}

__attribute__((noinline)) void smooth(uintptr_t limit, int n, int m) {
  for (int i = 0; i < n; i++) {
    float work[m], s = 1;
    if ((uintptr_t)work > limit) refuse();
    for (int j = 0; j < m; j++) work[j] = s = s * .5f + in[j * n + i];
    for (int j = m; j-- > 0;) s = s * .25f + work[j];
    out[i] = s;
  }
}

int main(void) {
  volatile int n = 200, m = 30;
  volatile uintptr_t limit = 4096;
  smooth(limit, n, m);
  puts("finished");
}
