// flags: -O2 -march=x86-64-v3
// A step that is loaded at the end of its loop is constant only if it does not wrap. No scan may follow it before that is tested.
#include <stdio.h>
#include <sys/mman.h>

__attribute__((noinline)) void sums(long n, long m, const unsigned char *step, const unsigned *first,
                                    const unsigned *start, const float *x, float **out) {
  for (long i = 0; i < n; i++) {
    float *row = out[i], s = 0;
    long at = 0;
    for (long k = 0; k < m; k++) {
      const float *p = x + first[at];
      for (long l = 0; l < m; l++, p += 2) {
        const float *q = x + start[k * m + l];
        for (long r = 0; r < m; r++, q += 3) s = s * 0.5f + *q / (s + *p + 2);
      }
      row[k] = s;
      unsigned char begin = step[i] + i, end = begin + 3;
      at += (long)end - begin;
    }
  }
}

unsigned char step[256];
unsigned starts[512 * 16];
float x[128], rows[256][512], *out[256];
volatile long n = 256, m = 16;

int main(void) {
  char *pages = mmap(0, 9 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 8 * 4096, 4096, PROT_NONE);
  unsigned *first = (unsigned *)(pages + 8 * 4096) - 1;
  for (int i = 0; i < 256; i++) {
    step[i] = 255 - i;
    out[i] = rows[i];
  }
  for (int call = 0; call < 20; call++) sums(n, m, step, first, starts, x, out);
  printf("%g\n", rows[0][0]);
}
