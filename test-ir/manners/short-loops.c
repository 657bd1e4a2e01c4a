// A short loop reaches the original code after one comparison, with no stack frame, and that code is still unrolled.
// RUN: %asm %avx2 %s | FileCheck %s

// CHECK-LABEL: {{^}}fill_backwards:
// CHECK-NOT: {{push|%rsp}}
// CHECK: cmpq ${{[0-9]+}}, %rdi
// CHECK-NEXT: jge
// CHECK-NOT: {{push|%rsp}}
// CHECK: andq $3,
void fill_backwards(long n, float *x) {
  float held = 0;
  for (long i = n - 1; i >= 0; i--)
    if (x[i] == x[i]) held = x[i];
    else x[i] = held;
}
