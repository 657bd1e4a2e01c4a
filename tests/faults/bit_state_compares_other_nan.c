// flags: -O2 -march=x86-64-v3
// flags: -O2
// A one-bit state is solved for both of its values. For the value that it never has, a minimum instruction compares a NaN
// that the source never compares.
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#define N 4096
float a[N], b[N], top[N], mark[N], y[N];

__attribute__((noinline)) int f(int n, _Bool was_marked) {
  for (int i = 0; i < n; i++) {
    float first = a[i];
    float second = b[i];
    float chosen = was_marked ? first : second;
    float least = chosen < top[i] ? chosen : top[i];
    y[i] = least;
    was_marked = least == mark[i];
  }
  return was_marked;
}

int main(void) {
  for (int i = 0; i < N; i++) {
    a[i] = NAN;
    b[i] = i % 9;
    top[i] = 4;
    mark[i] = -1;
  }
  volatile int n = N;
  int total = 0;
  feclearexcept(FE_ALL_EXCEPT);
  for (int round = 0; round < 100; round++) total += f(n, 0);
  printf("%d %a %d\n", total, y[1000], fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}
