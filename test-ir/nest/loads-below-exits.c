// A stride and a pointer that the source loads only below an exit. The guards may load them only if it gets so far.
// REQUIRES: avx2
// RUN: env LANEJAM='force;jam=8' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;jam=8' %compare %avx512 %s | FileCheck %s
// RUN: env LANEJAM='force;jam=8' %asm %avx2 %s | FileCheck %s --check-prefix=BLOCKS
#include "harness.h"

struct filter {
  unsigned pitch;
  const float *table;
};

// The four entries of each lane are loaded together, and transposed.
// BLOCKS-LABEL: interpolate.lanejam:
// BLOCKS: vinsertf128 $1, {{.*}}(%r
// BLOCKS: vunpck
__attribute__((noinline)) void interpolate(int n, int end, int m, const struct filter *f, const float *x, float *y) {
  unsigned phase = 0;
  int at = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} copies in lanes; checked in strips
  for (int i = 0; i < n; i++) {
    if (at >= end) break;
    float sum[4] = {0};
    for (int j = 0; j < m; j++)
      for (int k = 0; k < 4; k++) sum[k] += x[at + j] * f->table[j * f->pitch + phase + k];
    y[i] = (sum[0] - sum[1]) / (sum[2] - sum[3]);
    phase += 3;
    if (phase >= 7) phase -= 7, at++;
  }
}

TRIAL {
  int m = between(1, 30), end = between(0, 3) ? between(0, n) : 0;
  struct filter f = {between(0, 9)};
  f.table = ARRAY(float, m * f.pitch + 10);
  interpolate(n, end, m, end ? &f : 0, ARRAY(float, end + m), ARRAY(float, n));
}
