// Each piece of inline assembly is accepted amid Intel syntax, by LLVM's assembler and by GNU's.
// RUN: env LANEJAM=force %asm -masm=intel -fno-integrated-as %s | FileCheck %s --check-prefix=ASM
// RUN: env LANEJAM=force %compare -masm=intel %s | FileCheck %s
// RUN: env LANEJAM=force %compare -masm=intel -fno-integrated-as %s | FileCheck %s
// ASM-DAG: cpuid
// ASM-DAG: vmovmskps %ymm
// ASM-DAG: vmovdqu {{.*}}(%r
#include "harness.h"

int keep_until_zero(int n, const int *restrict x, int *restrict y) {
  int k = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} vectorized
  for (int i = 0; i < n; i++) {
    if (x[i] == 12345) break;
    if (x[i] > 0) y[k++] = x[i];
  }
  return k;
}

TRIAL { keep_until_zero(n, ARRAY(int, n), ARRAY(int, n)); }
