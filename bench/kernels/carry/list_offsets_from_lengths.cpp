// Offsets of a list column from its lengths; null lists take no room. Shape seen in: Arrow-format libraries.
// inputs: lengths = ints(n, 0, 40); ok = flags(n, p).astype(np.uint8); validity = np.packbits(ok, bitorder='little'); offsets = zeros(n + 1)
#include <cstdint>
namespace {
bool GetBit(const uint8_t *bits, uint64_t i) { return (bits[i >> 3] >> (i & 0x07)) & 1; }
}
extern "C" void kernel(int64_t n, const uint32_t *lengths, const uint8_t *validity, uint32_t *offsets) {
  uint32_t position = 0;
  for (int64_t i = 0; i < n; ++i) {
    *offsets++ = position;
    if (GetBit(validity, i)) position += lengths[i];
  }
  *offsets = position;
}
