// flags: -O2 -march=haswell
// flags: -O2
// The last record has only its header, which fails the check. The rest of it lies in a page that does not exist.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

__attribute__((noinline)) _Noreturn void die(int k) {
  printf("bad header %d\n", k);
  exit(0);
}

__attribute__((noinline)) void fill(int n, unsigned *records) {
  for (int i = 0; i < n; i++) {
    unsigned *p = records + 32 * (long)i;
    unsigned a = p[0], b = p[1], c = p[2];
    if (a > 100) die(0);
    if (b > 200) die(1);
    if (c > 300) die(2);
#pragma unroll
    for (int k = 3; k < 32; k++) p[k] = (a * (2 * k + 1) + b) * c;
  }
}

int main(void) {
  char *pages = mmap(0, 17 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(pages + 16 * 4096, 4096);
  unsigned *last = (unsigned *)(pages + 16 * 4096) - 3;
  last[1] = 999;
  volatile int n = 400;
  fill(n, last - 32 * 300);
}
