// `print` shows the form, the program, the predicate sets and the dependence values.
// RUN: env LANEJAM='force;print;width=8;jam=2' %remarks %avx2 %s 2>&1 | FileCheck %s

// CHECK: lanejam: in fill:
// CHECK: store
// CHECK: width 8: an estimated
// CHECK: `held`: defined: x[…] != 0; new value used: always; old value used: x[…] == 0
void fill(int n, const int *x, int *y) {
  for (int i = 0, held = 0; i < n; i++) y[i] = held = x[i] ? x[i] : held;
}

// CHECK: lanejam: in skew:
// CHECK: `a`: load at 16:46 to store at 16:44: (distance -2, distance 1)
void skew(long m, float (*a)[500]) {
  for (long i = 2; i < m; i++)
    for (long j = 0; j < 499; j++) a[i][j] = a[i - 2][j + 1] + 1;
}
