// The cost model takes the plainest cases without `force`.
// RUN: %remarks %avx2 %s 2>&1 | FileCheck %s
// RUN: %remarks %avx512 -O3 %s 2>&1 | FileCheck %s

void fill(int n, const float *x, float *y) {
  float held = 0;
  // CHECK: :[[@LINE+1]]:3: remark: vectorized
  for (int i = 0; i < n; i++) y[i] = held = x[i] == x[i] ? x[i] : held;
}

void filter(int n, const int *x, int *y) {
  // CHECK: :[[@LINE+1]]:3: remark: vectorized
  for (int i = 0; i < n; i++)
    if (x[i] > 0) *y++ = x[i];
}

// Only the scalar code's mispredictions can be saved.
double sum_present(int n, const double *x, long *count) {
  double sum = 0;
  long present = 0;
  // CHECK: :[[@LINE+1]]:3: remark: vectorized
  for (int i = 0; i < n; i++)
    if (x[i] == x[i]) sum += x[i], present++;
  *count = present;
  return sum;
}
