// LLVM can drop the padding of a mask that it has widened, so no masked access is narrower than 16 bytes.
// RUN: env LANEJAM='force;width=32' %ir %avx512 %s | FileCheck %s --implicit-check-not=llvm.masked.load.v8i8
// RUN: env LANEJAM='force;width=8' %ir %avx512 %s | FileCheck %s --implicit-check-not=llvm.masked.load.v8i8

// CHECK: llvm.experimental.vector.compress.v8i64
int keep(int n, const char *drop, const long *a, const char *b, long *restrict x, char *restrict y) {
  int k = 0;
  for (int i = 0; i < n; i++)
    if (!drop[i]) x[k] = a[i], y[k++] = b[i];
  return k;
}
