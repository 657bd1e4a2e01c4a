// Jammed sums over rows of bytes ask for the rows that come next.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %asm %avx2 %s | FileCheck %s --check-prefix=ASM
#include "harness.h"

// ASM-LABEL: dots.lanejam:
// ASM: prefetch
// ASM: .Lfunc_end
void dots(int rows, int n, const signed char *w, const signed char *x, int *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} jammed
  for (long i = 0; i < rows; i++) {
    int sum = 0;
    for (long k = 0; k < n; k++) sum += w[i * n + k] * x[k];
    y[i] = sum;
  }
}

TRIAL {
  int rows = between(0, 40);
  dots(rows, n, ARRAY(signed char, rows * n), ARRAY(signed char, n), ARRAY(int, rows));
}
