// Undo XOR coding of doubles' bits; a flag says whether a row has a residual in the dense stream. Shape seen in: time-series codecs.
// inputs: changed = flags(n, p); residuals = ints(changed.sum(), 1, 1 << 50); out = zeros(n); seed = 1 << 62
#include <cstddef>
#include <cstdint>
extern "C" size_t kernel(size_t n, const uint8_t *changed, const uint64_t *residuals, uint64_t seed, uint64_t *out) {
  const uint64_t *next = residuals;
  for (size_t i = 0; i != n; ++i) {
    if (changed[i]) seed ^= *next++;
    out[i] = seed;
  }
  return next - residuals;
}
