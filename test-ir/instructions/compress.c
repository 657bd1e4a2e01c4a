// Compress is native where the target has it for the element's width, and a permute from a table elsewhere.
// DEFINE: %{asm} = env LANEJAM='force;width=64' %asm %s
// RUN: %{asm} %avx2 | FileCheck %s %unscalarized --check-prefixes=CHECK,AVX2,TABLE
// RUN: %{asm} -march=x86-64-v4 | FileCheck %s %unscalarized --check-prefixes=CHECK,V4,TABLE -DREGISTER=ymm
// RUN: %{asm} %avx512 | FileCheck %s %unscalarized --check-prefixes=CHECK,V4,TABLE -DREGISTER=zmm
// RUN: %{asm} -march=icelake-server | FileCheck %s %unscalarized --check-prefixes=CHECK,V4,VBMI2 -DREGISTER=ymm
// RUN: %{asm} -march=znver4 | FileCheck %s %unscalarized --check-prefixes=CHECK,V4,VBMI2 -DREGISTER=zmm

#define KEEP(type)                                                                                                     \
  void keep_##type(long n, const type *x, type *y) {                                                                   \
    for (long i = 0; i < n; i++)                                                                                       \
      if (x[i] > 0) *y++ = x[i];                                                                                       \
  }

// Between registers, since Zen 4 is very slow at compressing into memory.
// CHECK-LABEL: keep_int.lanejam:
// AVX2: {{vpermd|vpermps}} {{.*}}%ymm
// V4: vpcompressd %[[REGISTER]]{{[0-9]+}}, %[[REGISTER]]{{[0-9]+}} {%k
KEEP(int)

// CHECK-LABEL: keep_double.lanejam:
// AVX2: {{vpermd|vpermps}} {{.*}}%ymm
// V4: vcompresspd %[[REGISTER]]{{[0-9]+}}, %[[REGISTER]]{{[0-9]+}} {%k
KEEP(double)

// CHECK-LABEL: keep_short.lanejam:
// TABLE: vpshufb
// VBMI2: vpcompressw %[[REGISTER]]{{[0-9]+}}, %[[REGISTER]]{{[0-9]+}} {%k
KEEP(short)

// CHECK-LABEL: keep_char.lanejam:
// TABLE: vpshufb
// VBMI2: vpcompressb %[[REGISTER]]{{[0-9]+}}, %[[REGISTER]]{{[0-9]+}} {%k
KEEP(char)
