// flags: -O3 -march=x86-64-v3
// Each address is computed from the two loads before it, so a walk that remembers nothing takes exponential time.
#include <stdio.h>

#define TWO a = t[a + b]; b = t[a + b];
#define EIGHT TWO TWO TWO TWO

__attribute__((noinline)) void scatter(int n, const int *t, int *out, const int *index, const int *x) {
  int last = 0;
  for (int i = 0; i < n; i++) {
    int a = t[0], b = t[1];
    EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT
    if (x[i] > 0) last = x[i];
    out[index[i] + b] = last;
  }
}

int t[2], out[100], where[100], x[100];
volatile int n = 100;

int main(void) {
  for (int i = 0; i < 100; i++) where[i] = x[i] = i;
  scatter(n, t, out, where, x);
  printf("%d\n", out[50]);
}
