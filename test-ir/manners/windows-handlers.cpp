// In a handler of Windows' exceptions LLVM would drop the call of the vector code, so such a function is left alone.
// RUN: %asm %avx2 --target=x86_64-pc-windows-msvc %s | FileCheck %s
void may_throw();

// CHECK-LABEL: {{^}}plain:
// CHECK: call{{.*}} plain.lanejam
extern "C" void plain(int *__restrict y, const int *__restrict x, long long n) {
  int sum = 0;
  for (long long i = 0; i < n; i++) y[i] = sum += x[i];
}

// CHECK-NOT: handles.lanejam
extern "C" void handles(int *__restrict y, const int *__restrict x, long long n) {
  try {
    may_throw();
  } catch (...) {
    int sum = 0;
    for (long long i = 0; i < n; i++) y[i] = sum += x[i];
  }
}
