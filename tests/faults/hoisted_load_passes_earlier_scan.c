// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v3
// A check in the first inner loop ends the program. The second loop's load of `row[i]` must not come before it.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static void fail(void) __attribute__((noreturn, noinline, cold));

static void fail(void) {
  puts("out of range");
  exit(0);
}

__attribute__((noinline)) void fill(long n, long m, long w, const unsigned long *index, const unsigned long *length,
                                    const float *x, unsigned char **row) {
  for (long i = 0; i < n; i++) {
    float s = 0;
    unsigned long most = length[i];
    for (long k = 0; k < m; k++) {
      if (index[k] >= most) fail();
      s = s * 0.5f + x[index[k] * n + i];
    }
    unsigned t = (int)s;
    for (long j = 0; j < w; j++) {
      t = t * 5 + 1;
      row[i][j] = t >> 8;
    }
  }
}

unsigned long indexes[64], lengths[128];
float x[64 * 128];
unsigned char out[128][64];
volatile long n = 128, m = 64;

int main(void) {
  char *pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_NONE);
  unsigned char **row = (unsigned char **)(pages + 4096) - 20;
  for (int k = 0; k < 64; k++) indexes[k] = k;
  for (int i = 0; i < 20; i++) {
    row[i] = out[i];
    lengths[i] = 64;
  }
  lengths[20] = 5;
  fill(n, m, m, indexes, lengths, x, row);
}
