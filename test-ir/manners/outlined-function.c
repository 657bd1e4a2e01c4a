// The function that holds the vector code stays in its caller's section, probes its stack, and is left out of the
// reports that the user asked for about their own functions.
// RUN: env LANEJAM=force %ir %avx2 -finstrument-functions-after-inlining %s | FileCheck %s
// RUN: env LANEJAM=force %asm %avx2 -finstrument-functions-after-inlining %s | grep 'call.*func_enter' | count 1
// RUN: env LANEJAM=force %asm %avx2 -Wframe-larger-than=512 -Werror %s | grep -q keep.lanejam

// Windows has a probe of its own, and would take the attribute's value for the name of a function.
// RUN: env LANEJAM=force %ir %avx2 --target=x86_64-w64-mingw32 %s > %t.ll
// RUN: grep -q keep.lanejam %t.ll && not grep probe-stack %t.ll

// CHECK: define internal {{.*}} @keep.lanejam({{.*}} [[ATTRIBUTES:#[0-9]+]] section ".text.fast"
// CHECK: alloca [{{[0-9][0-9][0-9][0-9]}} x i8]
// CHECK: attributes [[ATTRIBUTES]] = {{.*}} "probe-stack"="inline-asm"
__attribute__((section(".text.fast"))) int keep(int n, const int *restrict x, int *restrict y) {
  int k = 0;
  for (int i = 0; i < n; i++)
    if (x[i] > 0) y[k++] = x[i];
  return k;
}
