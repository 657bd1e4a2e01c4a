// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// `seed[i]` may be NaN. That raises no flag where the source does not compare it, and gives the source's result where
// it does.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

#define N 4000
int starts[N], wanted[N];
float seed[N], x[N], y[N];

__attribute__((noinline)) void by_comparison(int n) {
  float peak = 0;
  for (int i = 0; i < n; i++) {
    float first = seed[i];
    float before = starts[i] ? first : peak;
    peak = before < x[i] ? x[i] : before;
    y[i] = peak;
  }
}

__attribute__((noinline)) void by_library(int n) {
  float low = 0;
  for (int i = 0; i < n; i++) {
    float first = seed[i];
    low = fminf(starts[i] ? first : low, x[i]);
    y[i] = low;
  }
}

__attribute__((noinline)) void under_condition(int n) {
  float peak = 0;
  for (int i = 0; i < n; i++) {
    if (wanted[i]) {
      float first = seed[i];
      peak = fmaxf(starts[i] ? first : peak, x[i]);
    }
    y[i] = peak;
  }
}

static void run(void (*kernel)(int), int shows_flag) {
  feclearexcept(FE_ALL_EXCEPT);
  kernel(N);
  int invalid = shows_flag && fetestexcept(FE_INVALID);
  unsigned hash = 0;
  for (int i = 0; i < N; i++) hash = hash * 31 + (isnan(y[i]) ? 99 : (int)y[i]);
  printf("%u, invalid %d\n", hash, invalid);
}

int main(void) {
  for (int compares_nan = 0; compares_nan < 2; compares_nan++) {
    for (int i = 0; i < N; i++) {
      starts[i] = i % 50 == 0;
      wanted[i] = i % 3 != 0;
      seed[i] = starts[i] && !(compares_nan && i % 350 == 0) ? 6 : NAN;
      x[i] = i % 13 + 1;
    }
    run(by_comparison, !compares_nan);
    run(by_library, !compares_nan);
    run(under_condition, !compares_nan);
  }
}
