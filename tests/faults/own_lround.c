// flags: -O2 -march=x86-64-v3 -std=gnu89
// C89 has no `lround`, so a program may have its own in another file. This one has another prototype, and rounds halves up.
#include <stdio.h>

int lround(double x);
int half_up(double x) { return (int)(x + 1000.5) - 1000; }
__asm__(".globl lround\n.set lround, half_up"); /* Stands for the other file. */

__attribute__((noinline)) void convert(int n, const double *__restrict a, int *__restrict y) {
  int i;
  for (i = 0; i < n; i++) y[i] = lround(a[i]);
}

double a[512];
int y[512];

int main(void) {
  volatile int n = 512, i;
  for (i = 0; i < n; i++) a[i] = -0.5 * i;
  convert(n, a, y);
  printf("%d %d\n", y[101], y[301]);
}
