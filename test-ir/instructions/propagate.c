// Propagation is a permute, and no lane is moved by itself.
// RUN: env LANEJAM='force;width=32' %asm %avx2 %s | FileCheck %s %unscalarized --check-prefixes=CHECK,YMM
// RUN: env LANEJAM='force;width=32' %asm -march=x86-64-v4 %s \
// RUN:   | FileCheck %s %unscalarized --check-prefixes=CHECK,YMM,NARROW
// RUN: env LANEJAM='force;width=32' %asm %avx512 %s | FileCheck %s %unscalarized --check-prefixes=CHECK,ZMM
// RUN: env LANEJAM='force;width=32' %asm -march=x86-64-v4 %s | not grep zmm

#define FILL(type)                                                                                                     \
  void fill_##type(long n, const type *x, type *y) {                                                                   \
    type held = 0;                                                                                                     \
    for (long i = 0; i < n; i++) y[i] = held = x[i] > 0 ? x[i] : held;                                                 \
  }

// CHECK-LABEL: fill_int.lanejam:
// NARROW: {{vptest|vpcmp}}{{.*}}%ymm{{.*}}, %k
// YMM: {{vpermd|vpermps}} {{.*}}%ymm
// ZMM: vpcmp{{.*}}%zmm{{.*}}, %k
// ZMM: {{vpermd|vpermps}} {{.*}}%zmm
FILL(int)

// CHECK-LABEL: fill_double.lanejam:
// YMM: {{vpermd|vpermps|vpermq|vpermpd}} {{.*}}%ymm
// ZMM: {{vpermq|vpermpd}} {{.*}}%zmm
FILL(double)

// CHECK-LABEL: fill_short.lanejam:
// CHECK: {{vpshufb|vpermw}}
FILL(short)

// CHECK-LABEL: fill_char.lanejam:
// CHECK: vpshufb
FILL(char)
