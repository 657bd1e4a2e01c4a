// flags: -O3 -march=x86-64-v3
// The table ends with its page, and the source stops at its last entry. The probe scans on.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

__attribute__((noinline)) void add(long n, long depth, long m, float *c, const float *a, float **b, const int *room) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < depth; k++) {
      float factor = a[i * depth + k], *row = b[k];
      for (long j = 0; j < m; j++) c[i * m + j] += factor * row[j];
      if (room[k] < 1) exit(0);
    }
}

float a[64 * 64], c[64 * 64], row[64];
int room[64] = {1, 1, 1, 0};
volatile long n = 64;

int main(void) {
  char *page = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(page + 4096, 4096, PROT_NONE);
  float **b = (float **)(page + 4096) - 4;
  for (int k = 0; k < 4; k++) b[k] = row;
  add(n, n, n, c, a, b, room);
  return 1;
}
