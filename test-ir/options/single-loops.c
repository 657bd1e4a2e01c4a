// `skip=` and `only=` can name one loop of a function, and `limit=` counts loops across functions.
// DEFINE: %{no-more} = --implicit-check-not=vectorized
// RUN: env LANEJAM='force;only=two#2' %remarks %avx2 %s 2>&1 | FileCheck %s --check-prefix=SECOND %{no-more}
// RUN: env LANEJAM='force;skip=two#2' %remarks %avx2 %s 2>&1 | FileCheck %s --check-prefixes=FIRST,THIRD %{no-more}
// RUN: env LANEJAM='force;only=tw?,one;skip=two#1' %remarks %avx2 %s 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=SECOND,THIRD %{no-more}
// RUN: env LANEJAM='force;limit=2' %remarks %avx2 %s 2>&1 | FileCheck %s --check-prefixes=FIRST,SECOND %{no-more}
// RUN: env LANEJAM='force;limit=0' %ir %avx2 %s | not grep lanejam.done

void two(int n, int *x, int *y) {
  // FIRST: :[[@LINE+1]]:3: remark: vectorized
  for (int i = 0, held = 0; i < n; i++) x[i] = held = x[i] ? x[i] : held;
  // SECOND: :[[@LINE+1]]:3: remark: vectorized
  for (int i = 0, sum = 0; i < n; i++) y[i] = sum += y[i];
}

void one(int n, int *x) {
  // THIRD: :[[@LINE+1]]:3: remark: vectorized
  for (int i = 0, held = 0; i < n; i++) x[i] = held = x[i] ? x[i] : held;
}
