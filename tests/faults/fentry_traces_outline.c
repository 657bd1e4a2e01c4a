// flags: -O2 -pg -mfentry
// flags: -O2 -march=x86-64-v3 -pg -mfentry
// A function that holds vector code is not one that the user wrote, and must not call the entry hook.
#include <stdio.h>

volatile long entries;
__asm__(".text\n.globl __fentry__\n__fentry__: incq entries(%rip)\nret");

float marks[4096];
float filled[4096];

__attribute__((noinline)) void fill(long n) {
  float last = 0;
  for (long i = 0; i < n; i++) {
    if (marks[i] > 0)
      last = marks[i];
    filled[i] = last;
  }
}

int main(void) {
  volatile long n = 4096;
  for (int call = 0; call < 10; call++)
    fill(n);
  printf("%ld\n", entries);
}
