// SSE2 cannot shuffle bytes, so there LLVM leaves the pixels of three bytes scalar. With AVX2 the loop stays with LLVM.
// REQUIRES: avx2
// RUN: %compare %s | FileCheck %s
// RUN: %remarks %avx2 %s 2>&1 | FileCheck --allow-empty --check-prefix=AVX2 %s
#include "harness.h"

// AVX2-NOT: vectorized
void add_alpha(long n, const uint8_t *in, uint8_t *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} vectorized {{.*}} small records
  for (long i = 0; i < n; i++, in += 3, out += 4) out[0] = in[2], out[1] = in[1], out[2] = in[0], out[3] = 255;
}

TRIAL { add_alpha(n, ARRAY(uint8_t, 3 * n), ARRAY(uint8_t, 4 * n)); }
