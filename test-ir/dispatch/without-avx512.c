// A build that rules out AVX-512, or asks for 256-bit vectors, gets only the AVX2 version.
// RUN: %ir %s | FileCheck %s --check-prefixes=CHECK,WIDE
// RUN: %ir -mno-avx512f %s | FileCheck %s --implicit-check-not=lanejam.avx512
// RUN: %ir -mno-avx512vl %s | FileCheck %s --implicit-check-not=lanejam.avx512
// RUN: %ir -mno-fma %s | FileCheck %s --implicit-check-not=lanejam.avx512
// RUN: %ir -mprefer-vector-width=256 %s | FileCheck %s --implicit-check-not=lanejam.avx512

// WIDE-DAG: define {{.*}} @expand.lanejam.avx512(
// CHECK-DAG: define {{.*}} @expand.lanejam.avx2(
void expand(int n, const char *present, const int *dense, int *out) {
  int next = 0;
  for (int i = 0; i < n; i++) out[i] = present[i] ? dense[next++] : 0;
}
