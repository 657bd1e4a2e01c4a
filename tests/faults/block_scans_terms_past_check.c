// flags: -O2 -march=haswell
// flags: -O2
// The first check reads only the start of `sum`, but the scan that gives it needs the terms that follow the check.
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) _Noreturn void die(void) {
  printf("divide by zero %d\n", fetestexcept(FE_DIVBYZERO) != 0);
  exit(0);
}

__attribute__((noinline)) void spread(int n, const int *restrict in, float *restrict out) {
  for (long i = 0; i < n; i++) {
    int sum = in[32 * i], pole = in[32 * i + 1], seed = 1;
#pragma nounroll
    for (int k = 0; k < 8; k++) {
      int code = seed;
#pragma nounroll
      for (int j = 0; j < 4; j++) {
        code = (code >> 1) + sum;
        out[32 * i + 8 * j + k] = code;
      }
      if (code < 0) die();
      seed = (seed >> 1) ^ code;
      sum += (int)(100.0f / (pole - k));
    }
  }
}

int in[32 * 400];
float out[32 * 400];

int main(void) {
  volatile int n = 400;
  for (int i = 0; i < 400; i++) in[32 * i + 1] = 20;
  in[32 * 5] = -1000;
  in[32 * 5 + 1] = 3;
  spread(n, in, out);
}
