// Summed-area table in float, on variable-length arrays. Shape seen in: computer-vision libraries.
// depth: 2
// inputs: pixels = ints(n * m, 0, 256); table = zeros((n + 1) * (m + 1))
#include <stdint.h>
static void integrate(int h, int w, const uint8_t image[h][w], float sums[h + 1][w + 1]) {
  for (int y = 0; y < h; y++) {
    float line = sums[y + 1][0] = 0;
    for (int x = 0; x < w; x++) {
      line += image[y][x];
      sums[y + 1][x + 1] = sums[y][x + 1] + line;
    }
  }
}
void kernel(int n, int m, const uint8_t *pixels, float *table) {
  if (n > 0 && m > 0) integrate(n, m, (const void *)pixels, (void *)table);
}
