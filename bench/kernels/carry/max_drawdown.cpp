// The deepest fall from a running peak, and where it ends. Shape seen in: time-series libraries.
// inputs: price = 1000 + walk(n); trough = zeros(1)
#include <algorithm>
#include <cstddef>
#include <limits>
extern "C" double kernel(size_t n, const double *price, size_t *trough) {
  double peak = -std::numeric_limits<double>::infinity(), worst = 0;
  size_t at = 0;
  for (size_t i = 0; i < n; ++i) {
    peak = std::max(peak, price[i]);
    const double fall = peak - price[i];
    if (fall > worst) {
      worst = fall;
      at = i;
    }
  }
  *trough = at;
  return worst;
}
