// REQUIRES: avx2
// RUN: echo 'fun:fill' > %t.list
// RUN: clang -O2 %load -Rpass=lanejam -fsanitize-coverage=trace-pc -fno-sanitize-link-runtime \
// RUN:   -fsanitize-coverage-ignorelist=%t.list %s -o %t 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %t | FileCheck %s
// REMARK: remark: vectorized
// CHECK: {{^3$}}

// The list exempts `fill` by name. If `fill.lanejam` is not exempt too, it and the hook call each other without end.
#include <stdio.h>

float marks[4096];
float filled[4096];
int count = 4096;

__attribute__((noinline)) void fill(void) {
  float last = 0;
  for (int i = 0; i < count; i++) {
    if (marks[i] > 0)
      last = marks[i];
    filled[i] = last;
  }
}

void __sanitizer_cov_trace_pc(void) {
  fill();
}

int main(void) {
  marks[7] = 3;
  fill();
  printf("%g\n", filled[100]);
  return 0;
}
