// flags: -O2 -march=x86-64-v3
// flags: -O2
// The update of `held` is split on `is_missing`. The case for present values is computed in every lane, so a minimum
// instruction compares the NaNs of the missing ones, which the source never compares.
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#define N 4096
float a[N], b[N], top[N], mark[N], y[N];
int missing[N];

__attribute__((noinline)) float f(int n) {
  float held = 1;
  for (int i = 0; i < n; i++) {
    float sample = a[i];
    float fresh = b[i];
    _Bool is_missing = missing[i] != 0;
    float chosen = is_missing ? held : sample;
    float least = chosen < top[i] ? chosen : top[i];
    y[i] = least;
    held = (!is_missing & (least == mark[i])) ? fresh : held;
  }
  return held;
}

int main(void) {
  for (int i = 0; i < N; i++) {
    missing[i] = i % 3 == 0;
    a[i] = missing[i] ? NAN : i % 5;
    b[i] = i % 9;
    top[i] = 4;
    mark[i] = 2;
  }
  volatile int n = N;
  float total = 0;
  feclearexcept(FE_ALL_EXCEPT);
  for (int round = 0; round < 100; round++) total += f(n);
  printf("%a %a %d\n", total, y[1000], fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}
