// flags: -O2 -march=x86-64-v3
// flags: -O2
// The finished lanes of a tail gather from the dump, which holds whatever the stack did: here NaNs.
#include <fenv.h>
#include <stdio.h>

enum { N = 203, M = 200 };
float table[256], a[M][N], peak[N][N];
unsigned char codes[N][N];

__attribute__((noinline)) void peaks(long n) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j <= i; j++) {
      float top = table[codes[i][j]];
      for (long k = 0; k < M; k++) top = a[k][j] > top ? a[k][j] : top;
      peak[i][j] = top;
    }
}

__attribute__((noinline)) void soil_stack(void) {
  volatile int words[4096];
  for (int i = 0; i < 4096; i++) words[i] = -1;
}

int main(void) {
  volatile long n = N;
  feclearexcept(FE_ALL_EXCEPT);
  for (int call = 0; call < 20; call++) soil_stack(), peaks(n);
  printf("%g, invalid: %d\n", peak[N - 1][3], fetestexcept(FE_INVALID) != 0);
}
