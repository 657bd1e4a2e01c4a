// Vector accesses keep the line of the access that they stand for. They drop its alias tag, which reordering can falsify.
// RUN: env LANEJAM='force;width=8' %ir -g %avx2 %s | FileCheck %s

// CHECK: load <8 x i32>, {{.*}} !dbg [[LOAD:![0-9]+]]{{$}}
// CHECK: store <8 x {{float|i32}}> {{.*}} !dbg [[STORE:![0-9]+]]{{$}}
void fill(int n, const int *x, float *y) {
  float held = 0;
  for (int i = 0; i < n; i++) {
    // CHECK-DAG: [[LOAD]] = !DILocation(line: [[@LINE+1]],
    int v = x[i];
    if (v) held = v;
    // CHECK-DAG: [[STORE]] = !DILocation(line: [[@LINE+1]],
    y[i] = held;
  }
}
