// flags: -O2 -march=x86-64-v3
// A count that an inner loop loads may wrap. That test has the same last load as the scans, and has to come first.
#include <stdio.h>
#include <sys/mman.h>

__attribute__((noinline)) void sums(long n, long m, unsigned char *table, const unsigned *restrict first,
                                    const unsigned *restrict start, const float *restrict x) {
  for (long i = 0; i < n; i++) {
    float s = 0;
    long k = 0;
    unsigned char done = 0;
    unsigned char end;
    do {
      const float *p = x + first[k];
      long l = 0;
      do {
        const float *q = x + start[k * m + l];
        for (long r = 0; r < m; r++, q += 3) s = s * 0.5f + *q / (s + *p + 2);
        end = table[i];
        table[(l + 2) * 256 + i] = (int)s;
        p += 2;
      } while (++l < m);
      k++;
    } while (++done != (unsigned char)(end + i));
  }
}

unsigned char table[32 * 256];
unsigned starts[512 * 16];
float x[128];
volatile long n = 256, m = 16;

int main(void) {
  char *pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_NONE);
  unsigned *first = (unsigned *)(pages + 4096) - 32;
  for (int i = 0; i < 256; i++) table[i] = (unsigned char)(32 - i);
  for (int call = 0; call < 20; call++) sums(n, m, table, first, starts, x);
  printf("%u\n", table[512]);
}
