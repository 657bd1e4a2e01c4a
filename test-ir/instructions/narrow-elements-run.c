// The plans for 256-bit AVX-512 and for VBMI2 use instructions that no other plan does, so they run natively.
// REQUIRES: vbmi2
// RUN: env LANEJAM=force %compare -march=x86-64-v4 %s | FileCheck %s
// RUN: env LANEJAM=force %compare -march=icelake-server %s | FileCheck %s
// RUN: env LANEJAM='force;width=64' %compare -march=icelake-server -mprefer-vector-width=512 %s | FileCheck %s
#include "harness.h"

void keep(int n, const int8_t *x, int8_t *restrict bytes, int16_t *restrict words) {
  // CHECK: :[[@LINE+1]]:{{.*}} compress
  for (int i = 0; i < n; i++)
    if (x[i]) *bytes++ = x[i], *words++ = i;
}

void spread(int n, const int8_t *x, const int8_t *bytes, const int16_t *words, int16_t *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} expand
  for (int i = 0; i < n; i++) y[i] = x[i] ? *bytes++ + *words++ : 0;
}

TRIAL {
  int8_t *x = ARRAY(int8_t, n);
  int kept = 0;
  for (int i = 0; i < n; i++) kept += x[i] != 0;
  keep(n, x, ARRAY(int8_t, kept), ARRAY(int16_t, kept));
  spread(n, x, ARRAY(int8_t, kept), ARRAY(int16_t, kept), ARRAY(int16_t, n));
}
