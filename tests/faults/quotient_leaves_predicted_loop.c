// flags: -O2 -march=x86-64-v3
// flags: -O2
// Every point is outside at once, so nothing divides by `*scale`. The quotient must stay below the exit that is predicted.
#include <fenv.h>
#include <stdio.h>

enum { N = 4096 };
float re[N], im[N], scale;
int steps[N];

__attribute__((noinline)) void escape(long n, int *restrict steps, const float *re, const float *im, const float *scale) {
  for (long i = 0; i < n; i++) {
    float x = re[i], y = im[i];
    int k = 0;
    for (; k < 100; k++) {
      if (x * x + y * y > 4) break;
      float t = x * x - y * y + re[i] + 1 / *scale;
      y = 2 * x * y + im[i];
      x = t;
    }
    steps[i] = k;
  }
}

int main(void) {
  volatile long n = N;
  for (int i = 0; i < N; i++) re[i] = 3, im[i] = i % 3;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) escape(n, steps, re, im, &scale);
  printf("%d, flags: %d\n", steps[5], fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW));
}
