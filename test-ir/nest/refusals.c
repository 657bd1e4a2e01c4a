// `force` does not override legality, and each refusal names its obstacle.
// RUN: env LANEJAM='force;jam=4' %remarks %avx2 %s 2>&1 | FileCheck %s --implicit-check-not=jammed
void progress(long);

float one_sum(long m, long n, const float *a) {
  float total = 0;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: `total` is carried through both loops
  for (long i = 0; i < m; i++)
    for (long j = 0; j < n; j++) total += a[i * n + j];
  return total;
}

void calls(long m, long n, const float *a, float *y) {
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: it calls `progress`
  for (long j = 0; j < m; j++) {
    for (long i = 0; i < n; i++) y[i] += a[j * n + i];
    progress(j);
  }
}

void leaves_from_within(long m, long n, const float *a, float *y) {
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: the number of iterations {{.*}} is not known
  for (long j = 0; j < m; j++)
    for (long i = 0; i < n; i++)
      if ((y[i] += a[j * n + i]) > 100) return;
}
