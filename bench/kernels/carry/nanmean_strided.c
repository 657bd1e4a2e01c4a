// Sum and count of the values that are present, along an axis with a run-time stride; the sum must stay in order. Shape seen in: NumPy extension modules.
// inputs: x = holes(n, p); step = 1; filled = zeros(n); seen = zeros(n)
#include <stddef.h>
#include <stdint.h>
double kernel(ptrdiff_t n, const double *x, ptrdiff_t step, double *filled, int32_t *seen) {
  double sum = 0, last = 0;
  int32_t count = 0;
  for (ptrdiff_t i = 0; i < n; i++, x += step) {
    const double v = *x;
    if (v == v) {
      sum += v;
      last = v;
      count += 1;
    }
    filled[i] = last;
    seen[i] = count;
  }
  return count ? sum / count : 0;
}
