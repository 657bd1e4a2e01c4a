// The first smallest and the first largest sample, by the standard algorithms. Shape seen in: waveform viewers.
// inputs: pcm = ints(n, -30000, 30000); at = zeros(2)
#include <algorithm>
#include <cstddef>
#include <cstdint>
extern "C" void kernel(size_t n, const int16_t *pcm, ptrdiff_t *at) {
  at[0] = std::min_element(pcm, pcm + n) - pcm;
  at[1] = std::max_element(pcm, pcm + n) - pcm;
}
