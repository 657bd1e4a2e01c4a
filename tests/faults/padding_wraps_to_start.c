// flags: -O2 -march=x86-64-v3
// The index of the last record's padding wraps to 0, so the record is not one integer.
#include <stdio.h>
#include <sys/mman.h>

__attribute__((noinline)) void fill(unsigned char *restrict ring, const int *restrict x, long n, long first, long step) {
  for (long i = 0; i < n; i++) {
    unsigned at = first + i * step;
    ring[at] = x[i] * 3 >> 4;
    ring[at + 1] = x[i] * 5 >> 9;
    ring[at + 2] = x[i] * 7 >> 16;
    ring[at + 3] = 255;
  }
}

enum { COUNT = 1024 };
int x[COUNT];

int main(void) {
  long size = 1L << 32;
  unsigned char *ring = mmap(0, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (ring == MAP_FAILED)
    return 0;
  for (int i = 0; i < COUNT; i++)
    x[i] = 1000 + i;
  for (int round = 0; round < 1000; round++)
    fill(ring, x, COUNT, size - 3 * COUNT, 3);
  printf("%d %d\n", ring[0], ring[size]);
}
