// flags: -O2
// flags: -O2 -march=x86-64-v3
// flags: -O2 -march=x86-64-v3 -fno-delete-null-pointer-checks
// Each iteration is a block that writes an array of variable length. No such array exists while a plan runs.
#include <stdio.h>

__attribute__((noinline)) void transform(int *restrict out, const short *restrict a, int n, int m) {
  for (int b = 0; b < n; b++, a += 64) {
    int t[m];
    for (int r = 0; r < 8; r++) {
      const short *p = a + 8 * r;
      int *q = t + 8 + 8 * r;
      int s0 = p[0] + p[7], s1 = p[1] + p[6], s2 = p[2] + p[5], s3 = p[3] + p[4];
      int d0 = p[0] - p[7], d1 = p[1] - p[6], d2 = p[2] - p[5], d3 = p[3] - p[4];
      q[0] = s0 + s1 + s2 + s3;
      q[1] = d0 * 89 + d1 * 75 + d2 * 50 + d3 * 18;
      q[2] = (s0 - s3) * 83 + (s1 - s2) * 36;
      q[3] = d0 * 75 - d1 * 18 - d2 * 89 - d3 * 50;
      q[4] = s0 - s1 - s2 + s3;
      q[5] = d0 * 50 - d1 * 89 + d2 * 18 + d3 * 75;
      q[6] = (s0 - s3) * 36 - (s1 - s2) * 83;
      q[7] = d0 * 18 - d1 * 50 + d2 * 75 - d3 * 89;
    }
    out[b] = t[13] + t[25];
  }
}

short a[64000];
int out[1000];
int main(int argc, char **argv) {
  for (int i = 0; i < 64000; i++) a[i] = i * 7919u % 1000;
  long sum = 0;
  for (int r = 0; r < 20; r++) transform(out, a, 1000, argc + 71), sum += out[7 * r];
  printf("%ld\n", sum);
}
