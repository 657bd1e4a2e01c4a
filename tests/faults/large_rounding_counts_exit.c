// flags: -O2 -march=x86-64-v3
// Without its rare call, `lrint` fits 32 bits and the exit seems countable. No load may pass the real exit.
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

__attribute__((noinline)) long convert(const double *x, long *restrict y, long n) {
  for (long i = 0;; i++) {
    long whole = lrint(x[i]);
    long low = y[i] = (int)whole;
    if (i + (whole - low) >= n) return i;
  }
}

enum { PAGE = 4096, PAGES = 8 };
long y[PAGE * PAGES];

int main(void) {
  char *pages = mmap(0, (PAGES + 1) * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + PAGES * PAGE, PAGE, PROT_NONE);
  double *end = (double *)(pages + PAGES * PAGE);
  end[-1] = 1e12;
  volatile long n = 20000;
  long sum = 0;
  for (int length = 3000; length < 3040; length++) sum += convert(end - length, y, n);
  printf("%ld\n", sum);
}
