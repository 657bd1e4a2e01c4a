// flags: -O2 -march=x86-64-v3
// A store shortens the loop whose count is loaded at its end. No scan may run to that count before the store is tested.
#include <stdio.h>
#include <sys/mman.h>

__attribute__((noinline)) void sums(unsigned n, long m, const long *length, long **out, const unsigned *first,
                                    const unsigned *index, const float *x, float *restrict z) {
  for (unsigned i = 0; i < n; i++) {
    long *row = out[i];
    float s = 0;
    long k = 0;
    do {
      float t = x[first[k] + i];
      for (long l = 0; l < m; l++) {
        float u = x[index[k * m + l] + i];
        for (long r = 0; r < m; r++) t = t * 0.5f + u / (t + x[r] + 2);
      }
      row[k] = (int)t;
      s += t;
    } while (++k < length[i]);
    z[i] = s;
  }
}

long length[128], rows[128][32], *out[128];
unsigned indexes[64 * 32];
float x[128], z[128];
volatile long n = 128, m = 16;

int main(void) {
  char *pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_NONE);
  unsigned *first = (unsigned *)(pages + 4096) - 32;
  for (int call = 0; call < 30; call++) {
    for (int i = 0; i < 128; i++) {
      length[i] = 32;
      out[i] = rows[i];
    }
    length[40] = 60;
    out[40] = &length[40];
    sums(n, m, length, out, first, indexes, x, z);
  }
  printf("%ld\n", length[40]);
}
