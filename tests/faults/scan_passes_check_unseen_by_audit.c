// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v3
// `room[i + j]` stays in its loop, yet needs no scan. The scan of `b` must still wait for the check of it.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

__attribute__((noinline, noreturn, cold)) void fail(void) { puts("out of range"); exit(0); }

__attribute__((noinline)) void sums(long n, long depth, long m, const long *room, float **b, const float *a, float *y) {
  for (long i = 0; i < n; i++) {
    float s = 0;
    for (long k = 0; k < depth; k++) {
      float *row = b[k];
      long j;
      for (j = 0; j < m; j += 3) s += a[j] * row[i + j];
      if (k - 100000 >= room[i + j]) fail();
    }
    y[i] = s;
  }
}

float a[64], row[256], y[128];
long room[256];
volatile long n = 128, m = 64;

int main(void) {
  char *pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_NONE);
  float **b = (float **)(pages + 4096) - 4;
  for (int k = 0; k < 4; k++) b[k] = row;
  for (int i = 0; i < 256; i++) room[i] = 3 - 100000;
  sums(n, m, m, room, b, a, y);
  return 1;
}
