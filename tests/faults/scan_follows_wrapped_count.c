// flags: -O2 -march=x86-64-v3
// A count that is loaded at the end of its loop may wrap. No scan may run to it before that is tested.
#include <stdio.h>
#include <sys/mman.h>

__attribute__((noinline)) void sums(long n, long m, const unsigned char *length, const unsigned *first,
                                    const unsigned *start, const float *x, float **out) {
  for (long i = 0; i < n; i++) {
    float *row = out[i], s = 0;
    long k = 0;
    unsigned char done = 0;
    do {
      const float *p = x + first[k];
      for (long l = 0; l < m; l++, p += 2) {
        const float *q = x + start[k * m + l];
        for (long r = 0; r < m; r++, q += 3) s = s * 0.5f + *q / (s + *p + 2);
      }
      row[k++] = s;
    } while (++done != (unsigned char)(length[i] + i));
  }
}

unsigned char length[256];
unsigned starts[512 * 16];
float x[128], rows[256][512], *out[256];
volatile long n = 256, m = 16;

int main(void) {
  char *pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_NONE);
  unsigned *first = (unsigned *)(pages + 4096) - 32;
  for (int i = 0; i < 256; i++) {
    length[i] = 32 - i;
    out[i] = rows[i];
  }
  for (int call = 0; call < 20; call++) sums(n, m, length, first, starts, x, out);
  printf("%g\n", rows[0][0]);
}
