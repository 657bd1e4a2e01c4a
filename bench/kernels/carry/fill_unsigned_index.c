// Forward fill with an unsigned index against a size_t bound, which LLVM keeps as two counters. Shape seen in: C extension modules.
// inputs: x = holes(n, p); y = zeros(n)
#include <stddef.h>
void kernel(size_t n, const float *x, float *y) {
  float last = 0;
  for (unsigned i = 0; i < n; i++) {
    if (x[i] == x[i]) last = x[i];
    y[i] = last;
  }
}
