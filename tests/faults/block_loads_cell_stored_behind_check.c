// flags: -O2 -march=haswell
// flags: -O2
// Only the store after the check is certain to touch `p[16]`. The last record fails the check, and ends before that cell.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

__attribute__((noinline)) _Noreturn void die(void) {
  puts("bad header");
  exit(0);
}

__attribute__((noinline)) void fill(int n, unsigned *records) {
  for (int i = 0; i < n; i++) {
    unsigned *p = records + 64 * (long)i;
    unsigned a = p[0], b = a & 1 ? p[16] : 7;
    if (a + b > 100) die();
#pragma unroll
    for (int k = 16; k < 64; k++) p[k] = (a * (2 * k + 1) + b) * b;
  }
}

int main(void) {
  char *pages = mmap(0, 33 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(pages + 32 * 4096, 4096);
  unsigned *last = (unsigned *)(pages + 32 * 4096) - 1;
  *last = 998;
  volatile int n = 400;
  fill(n, last - 64 * 300);
}
