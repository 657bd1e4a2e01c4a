// flags: -O3 -march=x86-64-v3
// The first iteration leaves, so the source never reads the factor.
#include <stdio.h>

__attribute__((noinline)) void smooth_rows(long n, long m, float **row, const float *factor) {
  for (long i = 0; i < n; i++) {
    if (!row[i]) break;
    float s = 0;
    for (long j = 0; j < m; j++) row[i][j] = s = s * *factor + row[i][j];
  }
}

float *row[256], *volatile nothing;
volatile long n = 256, m = 200;

int main(void) {
  for (int call = 0; call < 20; call++) smooth_rows(n, m, row, nothing);
  puts("done");
}
