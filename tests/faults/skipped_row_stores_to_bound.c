// flags: -O3 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// The two stores become one, through a chosen pointer. A row that is skipped changes the width of those after it.
#include <stdio.h>

__attribute__((noinline)) void sums(long n, const int *width, int *kept, int *skipped, const float *restrict a,
                                    const int *restrict is_wanted) {
  for (long i = 0; i < n; i++) {
    int m = *width;
    if (is_wanted[i]) {
      float s = 0;
      for (long j = 0; j < m; j++) s += a[i * 200 + j];
      kept[i] = s;
    } else {
      skipped[i] = 77;
    }
  }
}

float a[256 * 200];
int kept[256], skipped[256], is_wanted[256];
volatile long n = 256;

int main(void) {
  for (int i = 0; i < 256 * 200; i++) a[i] = i % 13;
  for (int i = 0; i < 256; i++) is_wanted[i] = i != 49;
  unsigned h = 0;
  for (int call = 0; call < 20; call++) {
    skipped[49] = 150;
    sums(n, &skipped[49], kept, skipped, a, is_wanted);
    for (int i = 0; i < 256; i++) h = h * 31 + kept[i];
  }
  printf("%08x\n", h);
}
