// flags: -O2 -march=x86-64-v4
// Integers are divided as doubles, also by zeros that lie past an exit or come from a wrong guess.
#include <fenv.h>
#include <stdio.h>
#define N 4000
__attribute__((noinline)) void f(int *restrict out, const int *x, const int *y, int n) {
  for (int i = 0; i < n; i++) if (y[i]) out[i] = x[i] / y[i];
}
__attribute__((noinline)) void g(int *restrict out, const int *x, const int *y, int n) {
  for (int i = 0; i < n; i++) { int q = x[i] / y[i]; if (q > 1000) break; out[i] = q; }
}
__attribute__((noinline)) void h(int *restrict out, const int *x, const int *y, int n) {
  int s = 1;
  for (int i = 0; i < n; i++) { if (x[i] / (y[i] + s) > 1000) s = x[i]; out[i] = s; }
}
int x[N], y[N], out[N];
#define T(c) feclearexcept(FE_ALL_EXCEPT); c(out,x,y,N); printf(#c " %d\n", fetestexcept(FE_INVALID|FE_DIVBYZERO));
int main(void) {
  for (int i = 0; i < N; i++) { x[i] = i==2001?50000:100; y[i] = i<=2001?1:0; }
  T(f) T(g)
  for (int i = 2002; i < N; i++) y[i] = -1;
  T(h)
}
