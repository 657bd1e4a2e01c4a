// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v3
// The inner loop resets `*start`, which the middle loop reads again. The probe must not scan on from the first value.
#include <stdio.h>
#include <sys/mman.h>

__attribute__((noinline)) void mix(long n, long m, long w, const int *start, float **table, int **out, float *y) {
  for (long i = 0; i < n; i++) {
    float s = y[i];
    for (long j = 0; j < m; j++) {
      const float *p = table[*start + j];
      for (long k = 0; k < w; k++) {
        s = s * 0.5f + p[k];
        out[k][i] = s > 100;
      }
    }
    y[i] = s;
  }
}

int cells[32 * 128], *out[32];
float weights[32], y[128];
volatile long n = 128, m = 4, w = 32;

int main(void) {
  char *pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_NONE);
  float **table = (float **)(pages + 4096) - 4;
  for (int j = 0; j < 4; j++) table[j] = weights;
  for (int k = 0; k < 32; k++) {
    out[k] = cells + k * 128;
    weights[k] = k;
  }
  cells[128] = 3;
  mix(n, m, w, cells + 128, table, out, y);
  printf("%g\n", y[100]);
}
