// flags: -O2 -march=x86-64-v3
// The index of the last pair's second byte wraps to 0, so that byte is no neighbour of the first.
#include <stdio.h>
#include <sys/mman.h>

__attribute__((noinline)) void fill(unsigned char *restrict ring, const int *restrict x, long n, long first) {
  int sum = 0;
  for (long i = 0; i < n; i++) {
    unsigned at = first + 2 * i;
    sum += x[i];
    ring[at] = sum >> 4;
    ring[at + 1] = x[i] * 5 >> 9;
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
    fill(ring, x, COUNT, size - 2 * COUNT + 1);
  printf("%d %d\n", ring[0], ring[size]);
}
