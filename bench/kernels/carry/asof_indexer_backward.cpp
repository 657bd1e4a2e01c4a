// For each row, the next valid row, or -1 if that is too far away. Shape seen in: data-frame libraries.
// inputs: valid = flags(n, p); tolerance = 10; indexer = zeros(n)
#include <cstddef>
#include <cstdint>
#include <span>
extern "C" void kernel(size_t n, const uint8_t *valid, int64_t tolerance, int64_t *indexer) {
  const std::span mask(valid, n);
  const std::span out(indexer, n);
  int64_t next = -1;
  for (size_t row = n; row-- > 0;) {
    if (mask[row]) next = static_cast<int64_t>(row);
    out[row] = next >= 0 && next - static_cast<int64_t>(row) <= tolerance ? next : -1;
  }
}
