// flags: -O2 -march=x86-64-v3
// A loop runs as often as one inside it, whose count may wrap. No scan may run to that count before it is tested.
#include <stdio.h>
#include <sys/mman.h>

__attribute__((noinline)) void sums(long n, long m, unsigned *table, const unsigned long long *first,
                                    const unsigned long long *start, const float *x) {
  for (long i = 0; i < n; i++) {
    float s = 0;
    long k = 0, j;
    unsigned end;
    do {
      const float *p = x + (unsigned)first[k];
      long l = 0;
      do {
        const float *q = x + (unsigned)start[k * m + l];
        j = 0;
        do {
          s = s * 0.5f + *q / (s + *p + 2);
          table[(j + 2) * 128 + i] = (int)s;
          end = table[i];
          end += table[128 + i];
        } while (table[128 + i] + ++j < end);
        p += 2;
      } while (++l < m);
    } while (++k < j);
  }
}

unsigned table[128 * 128];
unsigned long long starts[64 * 16];
float x[128];
volatile long n = 128, m = 16;

int main(void) {
  char *pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_NONE);
  unsigned long long *first = (unsigned long long *)(pages + 4096) - 32;
  for (int i = 0; i < 128; i++) {
    table[i] = i == 40 ? 60 : 32;
    table[128 + i] = i == 40 ? -16 : 0;
  }
  for (int call = 0; call < 20; call++) sums(n, m, table, first, starts, x);
  printf("%u\n", table[256]);
}
