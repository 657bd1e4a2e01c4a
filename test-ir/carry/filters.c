// Nests whose inner loop only skips elements, as Rust's `for` over `filter()` does.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=8' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 %s | FileCheck %s
#include "flags.h"

long offsets(const int *x, const int *end, int *y) {
  long kept = 0;
  int total = 0;
  // CHECK: vectorized {{.*}} compress `y`{{.*}} filter
  for (;;) {
    int element;
    do {
      if (x == end) return kept;
      element = *x++;
    } while (element <= 0);
    y[kept++] = total;
    total += element;
  }
}

// No zero is divided by.
long inverses(long n, const float *x, float *y) {
  long kept = 0, i = 0;
  // CHECK: vectorized {{.*}} compress `y`{{.*}} filter
  for (;;) {
    float element;
    do {
      if (i == n) return kept;
      element = x[i++];
    } while (element == 0);
    y[kept++] = 1 / element;
  }
}

// The place where the last search began is needed after the nest.
const int *last_search(const int *x, const int *end, int *y) {
  // CHECK-NOT: filter{{ |;}}
  for (;;) {
    const int *start = x;
    int element;
    do {
      if (x == end) return start;
      element = *x++;
    } while (element <= 0);
    *y++ = element;
  }
}

TRIAL {
  int *x = ARRAY(int, n);
  OBSERVE(offsets(x, x + n, ARRAY(int, n)));
  OBSERVE(last_search(x, x + n, ARRAY(int, n)) - x);
  OBSERVE(offsets(x, x + n, x));
  float *floats = ARRAY(float, n), *y = ARRAY(float, n);
  WATCH(OBSERVE(inverses(n, floats, y)));
}
