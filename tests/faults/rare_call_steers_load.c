// A complex product sets a flag that keeps later iterations from loading. Only the helper's result, an infinity, sets it.
// flags: -O3 -march=x86-64-v3
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
__attribute__((noinline)) void scale(long n, const float complex *restrict a, float complex z,
                                     const float *restrict weight, float complex *restrict y) {
  _Bool is_over = 0;
  for (long i = 0; i < n; i++) {
    float w = is_over ? 0 : weight[i];
    y[i] = __builtin_complex(w, w) * z;
    is_over |= crealf(a[i] * z) > 1e30f;
  }
}
static float complex a[4096], y[4096];
int main(void) {
  char *pages = mmap(0, 5 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4 * 4096, 4096, PROT_NONE);
  double all = 0;
  for (int end = 2000; end < 2200; end++) {
    float *weight = (float *)(pages + 4 * 4096) - end;
    for (int i = 0; i < 4096; i++) a[i] = 1;
    for (int i = 0; i < end; i++) weight[i] = i;
    a[end - 1] = __builtin_complex(INFINITY, NAN);
    scale(4096, a, 2, weight, y);
    all += crealf(y[end - 1]);
  }
  printf("%g\n", all);
}
