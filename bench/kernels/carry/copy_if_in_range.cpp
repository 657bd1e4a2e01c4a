// Timestamps inside a window, with std::copy_if. Shape seen in: time-series databases.
// inputs: hit = flags(n, p); stamps = np.where(hit, ints(n, 100, 200), ints(n, 200, 900)); lo = 100; hi = 200; out = zeros(hit.sum())
#include <algorithm>
#include <cstddef>
#include <cstdint>
extern "C" size_t kernel(size_t n, const int64_t *stamps, int64_t lo, int64_t hi, int64_t *out) {
  return std::copy_if(stamps, stamps + n, out, [=](int64_t t) { return lo <= t && t < hi; }) - out;
}
