// `force` takes a loop that the cost model turns down.
// RUN: %remarks %avx2 %s 2>&1 | FileCheck %s --check-prefix=DEFAULT
// RUN: env LANEJAM=force %remarks %avx2 %s 2>&1 | FileCheck %s --check-prefix=FORCED
// DEFAULT: remark: left as it is
// FORCED: remark: vectorized

void smooth(int n, const float *x, float *y) {
  float level = 0;
  for (int i = 0; i < n; i++) y[i] = level = level * 0.9f + x[i];
}
