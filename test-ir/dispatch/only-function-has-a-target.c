// A target attribute counts even when no other function in the file shows what the default is.
// RUN: env LANEJAM=force %ir %s | FileCheck %s --implicit-check-not=.lanejam.avx

// CHECK: define {{.*}} @for_sse4(
__attribute__((target("sse4.2"))) void for_sse4(int n, int *x) {
  for (int i = 0, held = 0; i < n; i++) x[i] = held = x[i] ? x[i] : held;
}
