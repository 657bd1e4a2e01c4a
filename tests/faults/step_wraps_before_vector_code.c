// flags: -O2
// flags: -O2 -march=x86-64-v3
// The clock advances by 1 except where the ticks wrap. They do so in the first iterations, which scalar code runs, so a
// guard on the later ones does not make `clock` an induction.
#include <stdint.h>
#include <stdio.h>

__attribute__((noinline)) void stamp(const int *restrict a, long *restrict out, uint32_t start, long n) {
  long clock = 0;
  uint32_t ticks = start;
  for (long i = 0; i < n && a[i] >= 0; i++) {
    clock += (long)(ticks + 1) - (long)ticks;
    ticks++;
    out[i] = clock + a[i];
  }
}

int a[500];
long out[500];
volatile uint32_t start = -5;
volatile long n = 500;

int main(void) {
  stamp(a, out, start, n);
  printf("%ld %ld\n", out[3], out[100]);
}
