// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// A choice between a variable array and another pointer may lie outside the array. A guard has null for the array.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

float out[200], in[200 * 30];

__attribute__((noinline, noreturn)) void refuse(void) {
  printf("refused, with out[0] = %g\n", out[0]);
  exit(0);
}

__attribute__((noinline)) void smooth(float *other, int n, int m) {
  for (int i = 0; i < n; i++) {
    float work[m], s = 1;
    float *end = m < 16 ? work + m : other;
    if ((uintptr_t)end < (uintptr_t)work || (uintptr_t)end > (uintptr_t)(work + m)) refuse();
    for (int j = 0; j < m; j++) work[j] = s = s * .5f + in[j * n + i];
    for (int j = m; j-- > 0;) s = s * .25f + work[j];
    out[i] = s;
  }
}

int main(void) {
  volatile int n = 200, m = 30;
  float *volatile none = NULL;
  smooth(none, n, m);
  puts("finished");
}
