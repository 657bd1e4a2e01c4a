// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v3
// The first pass of the middle loop resets `which`. The probe must test that store before it scans through `which`.
#include <stdio.h>
#include <sys/mman.h>

__attribute__((noinline)) void mix(long n, long m, long w, const unsigned char *which, float **table, float **columns,
                                   unsigned char **out, float *y) {
  for (long i = 0; i < n; i++) {
    float s = y[i];
    for (long k = 0; k < m; k++) {
      const float *p = table[which[k]];
      for (long j = 0; j < w; j++) {
        s = s * 0.5f + p[j] + columns[j][i];
        out[i][j] = s > 1000;
      }
    }
    y[i] = s;
  }
}

unsigned char cells[128][32], *out[128];
float weights[128], *columns[32], y[128];
volatile long n = 128, m = 8, w = 32;

int main(void) {
  char *pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_NONE);
  float **table = (float **)(pages + 4096) - 1;
  table[0] = weights;
  for (int j = 0; j < 32; j++) columns[j] = weights;
  for (int i = 0; i < 128; i++) {
    out[i] = cells[i];
    weights[i] = i;
  }
  cells[0][3] = 255;
  mix(n, m, w, cells[0], table, columns, out, y);
  printf("%g\n", y[100]);
}
