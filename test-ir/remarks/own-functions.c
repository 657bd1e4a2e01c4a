// The loops of a race, in the function that the plugin makes for it, get no remark.
// RUN: %remarks %avx2 %s 2>&1 | FileCheck %s --implicit-check-not=remark:

void ratios(long n, const float *a, const float *b, float *out) {
  // CHECK: :[[@LINE+1]]:3: remark: {{.*}} a block in each iteration
  for (long i = 0; i < n; i++, a += 16, b += 16, out += 12)
    for (int p = 0; p < 4; p++)
      for (int k = 0; k < 3; k++) out[3 * p + k] = a[4 * p + k] / b[4 * p + k];
}
