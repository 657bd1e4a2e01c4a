// flags: -O2
// flags: -O2 -march=x86-64-v3
// A nest that is flattened into a filter declares an array of variable length. Its scalar copy cannot move into another
// function, and no such array exists while the plan runs.
#include <stdio.h>

__attribute__((noinline)) long keep(int *restrict out, const int *a, const int *end, int m) {
  for (long k = 0;;) {
    int x;
    do {
      if (a == end) return k;
      x = *a++;
    } while (x < 100);
    int t[m];
    t[0] = x;
    t[m - 1] = x + 1;
    out[k++] = t[0];
  }
}

int a[64000], out[64000];
int main(int argc, char **argv) {
  for (int i = 0; i < 64000; i++) a[i] = i * 7919u % 1000;
  long sum = 0;
  for (int r = 0; r < 20; r++) sum += keep(out, a, a + 64000, argc + 3) + out[r];
  printf("%ld\n", sum);
}
