// flags: -O2 -march=x86-64-v3
// A fixed quotient that only the test of packed flags reads is computed above a fatal exit.
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline, noreturn)) void die(void) { printf("%x\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)); exit(0); }
volatile long zero;
double total, dt;
#define B(k) (x[8 * i + k] > t) << k
__attribute__((noinline))
void f(unsigned char *bits, const double *x, const int *c, long n) {
  for (long i = 0; i < n; i++) {
    if (c[i] < 0) die();
    double t = total / dt;
    bits[i] = B(0) | B(1) | B(2) | B(3) | B(4) | B(5) | B(6) | B(7);
  }
}
double x[8000]; int c[1000]; unsigned char bits[1000];
int main(void) {
  total = 1 + zero, dt = zero, c[0] = -1;
  feclearexcept(FE_ALL_EXCEPT);
  f(bits, x, c, 1000 + zero);
}
