// A bounds check as rustc leaves it: the counter is compared with the room that is left, which stops at zero.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
#include "harness.h"
#include <setjmp.h>

static jmp_buf on_failure;

void weigh_rows(long n, long taps, unsigned top, unsigned height, const float *in, const float *weights, float *out) {
  unsigned long room = (height < top ? top : height) - top;
  // CHECK: :[[@LINE+1]]:{{.*}} width
  for (long x = 0; x < n; x++) {
    float sum = 0;
    for (long t = 0; t < taps; t++) {
      if (t == room) longjmp(on_failure, 1);
      sum += in[(top + t) * n + x] * weights[t];
    }
    out[x] = sum;
  }
}

TRIAL {
  int taps = between(1, 5), height = between(1, 12);
  if (!setjmp(on_failure))
    weigh_rows(n, taps, between(0, 6), height, ARRAY(float, height * n), ARRAY(float, taps), ARRAY(float, n));
}
