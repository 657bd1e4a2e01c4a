// Expand is native where the target has it for the element's width, and a load and a permute elsewhere.
// DEFINE: %{asm} = env LANEJAM='force;width=64' %asm %s
// RUN: %{asm} %avx2 | FileCheck %s %unscalarized --check-prefixes=CHECK,AVX2,TABLE
// RUN: %{asm} -march=x86-64-v4 | FileCheck %s %unscalarized --check-prefixes=CHECK,V4,TABLE -DREGISTER=ymm
// RUN: %{asm} %avx512 | FileCheck %s %unscalarized --check-prefixes=CHECK,V4,TABLE -DREGISTER=zmm
// RUN: %{asm} -march=icelake-server | FileCheck %s %unscalarized --check-prefixes=CHECK,V4,VBMI2 -DREGISTER=ymm

#define SPREAD(type)                                                                                                   \
  void spread_##type(long n, const type *present, const type *dense, type *y) {                                        \
    for (long i = 0; i < n; i++) y[i] = present[i] ? *dense++ : 0;                                                     \
  }

// CHECK-LABEL: spread_int.lanejam:
// AVX2: {{vpmaskmovd|vmaskmovps}}
// AVX2: {{vpermd|vpermps}} {{.*}}%ymm
// V4: vpexpandd {{.*}}, %[[REGISTER]]{{[0-9]+}} {%k
SPREAD(int)

// CHECK-LABEL: spread_char.lanejam:
// TABLE: vpshufb
// VBMI2: vpexpandb {{.*}}, %[[REGISTER]]{{[0-9]+}} {%k
SPREAD(char)
