// The linker keeps an ordinary object's copy of an inline function, while link-time optimization inlines the bitcode's.
// The vector code that the inlined copy calls must not be discarded with its comdat.
// REQUIRES: lld
// RUN: env LANEJAM=force clang++ -O2 %load -DPART=1 -c %s -o %t.1.o 2>&1 | FileCheck %s
// RUN: env LANEJAM=force clang++ -O2 %load -DPART=2 -flto -c %s -o %t.2.o 2>&1 | FileCheck %s
// RUN: clang++ -O2 -DPART=3 -flto -c %s -o %t.3.o
// RUN: clang++ -O2 -flto -fuse-ld=lld %t.1.o %t.2.o %t.3.o -o %t
// RUN: %t | grep -x 999
// CHECK: remark: vectorized
#include <stdio.h>

inline int running(int *x, int n, bool verbose) {
  int sum = 0;
  for (int i = 0; i < n; i++) x[i] = sum += x[i];
  if (verbose)
    for (int i = 0; i < n; i++) {
      printf("%d %d\n", x[i], i), printf("%d %d\n", x[i] * 3, i), printf("%d %d\n", x[i] * 5, i);
      printf("%d %d\n", x[i] * 7, i), printf("%d %d\n", x[i] * 9, i), printf("%d %d\n", x[i] * 11, i);
    }
  return sum;
}

#if PART == 1 // an ordinary object, such as one from a library, whose copy of `running` the linker keeps
int (*volatile hook)(int *, int, bool) = running;
#elif PART == 2 // bitcode; `running` is too large to inline here
int total(int *x, int n, bool verbose) { return running(x, n, verbose); }
#else // bitcode; its constants make `running` small enough at link time
int total(int *x, int n, bool verbose);
int x[1000];
int main() {
  for (int i = 0; i < 1000; i++) x[i] = i % 3;
  printf("%d\n", total(x, 1000, false));
}
#endif
