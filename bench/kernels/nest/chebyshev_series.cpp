// Evaluate a Chebyshev series at many points by Clenshaw's recurrence. Shape seen in: ephemeris and spectral codes.
// depth: 2
// inputs: x = 2 * rand(n) - 1; coef = rand(m + 1) - 0.5; y = zeros(n)
#include <algorithm>
#include <cstddef>
#include <utility>
extern "C" void kernel(size_t n, size_t m, const double *x, const double *coef, double *y) {
  std::transform(x, x + n, y, [=](double t) {
    double b1 = 0, b2 = 0;
    for (size_t j = m; j >= 1; --j) b2 = std::exchange(b1, 2 * t * b1 - b2 + coef[j]);
    return t * b1 - b2 + coef[0];
  });
}
