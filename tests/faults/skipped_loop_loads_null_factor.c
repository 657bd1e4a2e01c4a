// flags: -O3 -march=x86-64-v3
// No row is selected, so the source never reads the factor.
#include <stdio.h>

__attribute__((noinline)) void smooth(long n, long m, const int *selected, float *a, const float *factor) {
  for (long i = 0; i < n; i++)
    if (selected[i]) {
      float s = 0;
      for (long j = 0; j < m; j++) a[i * m + j] = s = s * *factor + a[i * m + j];
    }
}

__attribute__((noinline)) void smooth_rows(long n, long m, float **row, const float *factor) {
  for (long i = 0; i < n; i++)
    if (row[i]) {
      float s = 0;
      for (long j = 0; j < m; j++) row[i][j] = s = s * *factor + row[i][j];
    }
}

float a[256 * 200], *row[256], *volatile nothing;
int selected[256];
volatile long n = 256, m = 200;

int main(void) {
  for (int call = 0; call < 20; call++) {
    smooth(n, m, selected, a, nothing);
    smooth_rows(n, m, row, nothing);
  }
  puts("done");
}
