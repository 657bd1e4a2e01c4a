// Conditional loads and stores are masked, with mask registers where there are any.
// RUN: env LANEJAM='force;width=16' %asm -march=skylake %s | FileCheck %s %unscalarized --check-prefix=AVX2
// RUN: env LANEJAM='force;width=16' %asm -march=x86-64-v4 %s \
// RUN:   | FileCheck %s %unscalarized --check-prefix=V4 -DREGISTER=ymm
// RUN: env LANEJAM='force;width=16' %asm %avx512 %s | FileCheck %s %unscalarized --check-prefix=V4 -DREGISTER=zmm

// AVX2: vpmaskmovd {{.*}}), %ymm
// AVX2: vpmaskmovd %ymm{{.*}}){{$}}
// V4: vmovdqu32 {{.*}}), %[[REGISTER]]{{[0-9]+}} {%k
// V4: vmovdqu32 %[[REGISTER]]{{.*}}) {%k
void masked(long n, const int *x, const int *source, int *y) {
  int held = 0;
  for (long i = 0; i < n; i++) {
    if (x[i] > 0) held = source[i];
    if (x[i] & 1) y[i] = held;
  }
}
