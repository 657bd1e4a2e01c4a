// flags: -O2 -march=haswell
// An episode's limit needs a division, which the source makes only below an exit that is fixed between two wraps.
#include <fenv.h>
#include <stdio.h>

float a[8000], b[8000], out[32000];

__attribute__((noinline)) long rows(float *restrict out, const float *a, const float *b, long width, long height,
                                    long stop, float t) {
  long x = 0, y = 0;
  while (y < height) {
    if (y == stop) return -1;
    long mid = t / (stop - y);
    out[y * width + x] = x < mid ? a[x] : b[x - mid];
    if (++x == width) x = 0, y++;
  }
  return y;
}

int main(void) {
  feclearexcept(FE_ALL_EXCEPT);
  for (int r = 0; r < 300; r++) rows(out, a, b, 500 + r, 9, 3 + r % 4, 200);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}
