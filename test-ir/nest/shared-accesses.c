// No pass after this one removes a repeated load, so the jam must. The pass runs alone here, to show its own output.
// RUN: clang -O1 %avx2 -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='lanejam<force;width=8;jam=4>' -S %t.ll | FileCheck %s

// Four columns of `a` are loaded, and `y` is loaded and stored once.
// CHECK-LABEL: define {{.*}} @columns.lanejam(
// CHECK-COUNT-5: load <8 x float>
// CHECK-NOT: load <8 x float>
// CHECK: store <8 x float>
// CHECK-NOT: store <8 x float>
// CHECK: br
void columns(long n, const float *restrict a, float *restrict y) {
  for (long j = 0; j < 100; j++)
    for (long i = 0; i < 800; i++) y[i] += a[j * n + i];
}

// Only the first copy loads a row of `a`; each of the others takes what the one before it stored.
// CHECK-LABEL: define {{.*}} @accumulate.lanejam(
// CHECK: fadd <8 x float>
// CHECK-NEXT: [[ROW0:%[^ ]+]] = call {{.*}} @llvm.arithmetic.fence
// CHECK-NOT: load <8 x float>
// CHECK: fadd <8 x float> {{.*}}[[ROW0]]{{(,|$)}}
// CHECK-NEXT: [[ROW1:%[^ ]+]] = call {{.*}} @llvm.arithmetic.fence
// CHECK-NOT: load <8 x float>
// CHECK: fadd <8 x float> {{.*}}[[ROW1]]{{(,|$)}}
// CHECK-NEXT: [[ROW2:%[^ ]+]] = call {{.*}} @llvm.arithmetic.fence
// CHECK-NOT: load <8 x float>
// CHECK: fadd <8 x float> {{.*}}[[ROW2]]{{(,|$)}}
// CHECK-NEXT: [[ROW3:%[^ ]+]] = call {{.*}} @llvm.arithmetic.fence
// CHECK: store <8 x float> [[ROW3]]
void accumulate(float (*a)[800]) {
  for (long j = 0; j < 100; j++)
    for (long i = 0; i < 800; i++) a[j + 1][i] = a[j][i] + 0.1f;
}
