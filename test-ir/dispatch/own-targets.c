// A function with a target of its own gets code for that target or none, and never a CPU test.
// RUN: env LANEJAM='force;width=8' %ir %s | FileCheck %s --implicit-check-not='define {{.*}}.lanejam'

#define FILL                                                                                                           \
  for (int i = 0, held = 0; i < n; i++) x[i] = held = x[i] ? x[i] : held

int for_any_cpu(int a) { return a + 1; }

__attribute__((target("sse4.2"))) void for_sse4(int n, int *x) { FILL; }

// CHECK: define {{.*}} @for_avx2.lanejam(
__attribute__((target("avx2"))) void for_avx2(int n, int *x) { FILL; }

// CHECK: define {{.*}} @cloned.avx2{{.*}}.lanejam(
__attribute__((target_clones("avx2", "default"))) void cloned(int n, int *x) { FILL; }
