// flags: -O2 -march=x86-64-v3
// The inner loop changes `width`, so the source leaves before it follows the null pointer. The prelude may not take
// `width` for unchanged, since the guard that tests this comes after it.
#include <stdio.h>

struct offsets { float *values; };

__attribute__((noinline)) void sums(unsigned char *out, const float *a, int width, const int *new_width,
                                    struct offsets *offsets, long n, long m) {
  for (long i = 0; i < n; i++) {
    float sum = 0;
    int loaded = *new_width;
    long j = 0;
    do {
      sum += a[i * m + j];
      if (j == 100) width = loaded;
    } while (++j < m);
    if (width <= 0) break;
    out[i] = (int)(sum + offsets->values[i]);
  }
}

float a[128 * 256], values[128];
unsigned char out[128];
int main(void) {
  struct offsets offsets = {values};
  values[127] = 7;
  int new_width = 1;
  sums(out, a, 1, &new_width, &offsets, 128, 256);
  new_width = 0;
  sums(out, a, 1, &new_width, NULL, 128, 256);
  printf("%d\n", out[127]);
}
