// Count sign changes, passing over exact zeros; the last sign lives in the detector's struct. Shape seen in: audio analysis libraries.
// inputs: pcm = np.cumprod(1 - 2 * flags(n, p)) * ints(n, 0, 40); memory = np.array([1, 0])
#include <stdint.h>
struct detector { int32_t sign; uint32_t crossings; };
void kernel(unsigned n, const int16_t *pcm, int32_t *memory) {
  struct detector *d = (struct detector *)memory;
  for (unsigned i = 0; i < n; i++) {
    if (pcm[i] == 0) continue;
    int32_t sign = pcm[i] > 0 ? 1 : -1;
    if (sign != d->sign) d->crossings++;
    d->sign = sign;
  }
}
