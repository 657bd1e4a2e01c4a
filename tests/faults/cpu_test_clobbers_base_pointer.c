// flags: -O2
// A function with an array of variable length and an aligned local keeps its base pointer in `rbx`. If assembly
// clobbers that, LLVM builds another frame, whose epilogue may reload `rax` over the function's result.
#include <stdio.h>

int a[4096];
__attribute__((noinline)) void use(void *p, void *q) { __asm__ volatile("" ::"r"(p), "r"(q) : "memory"); }

__attribute__((noinline)) long positives(long n, long b, long c, long d, long e, long f, long g, long h) {
  _Alignas(64) int aligned[16] = {1, 2};
  int kept[n];
  use(aligned, kept);
  long k = 0;
  for (long i = 0; i < n; i++)
    if (a[i] > 0) kept[k++] = a[i];
  use(aligned, kept);
  long s = kept[k - 1] + aligned[1] + k;
  use(&g, &h);
  if (s & 1) use(aligned, 0);
  else puts("even");
  return s + b + c + d + e + f + g + h;
}

int main(void) {
  for (int i = 0; i < 4096; i++) a[i] = i % 3;
  volatile long n = 4096;
  printf("%ld\n", positives(n, n, n, n, n, n, n, n));
}
