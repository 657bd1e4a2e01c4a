// Vertical pass of a resize: each output row weighs a few input rows, in fixed point. Shape seen in: imaging libraries.
// depth: 3
// inputs: taps = min(k, 6); width = m * k // max(taps, 1); src = ints((n + taps - 1) * width if n and taps else 0, 0, 256); weights = ints(n * taps, -300, 3000); dst = zeros(n * width)
#include <stdint.h>
void kernel(int n, int width, int taps, const uint8_t *src, const int16_t *weights, uint8_t *dst) {
  for (int y = 0; y < n; y++) {
    const int16_t *w = &weights[y * taps];
    for (int x = 0; x < width; x++) {
      int sum = 1 << 12;
      for (int t = 0; t < taps; t++) sum += src[(y + t) * width + x] * w[t];
      sum >>= 13;
      dst[y * width + x] = sum < 0 ? 0 : sum > 255 ? 255 : sum;
    }
  }
}
