// Sobel's gradient magnitude, zero on the frame of the image.
// depth: 2
// inputs: image = ints(n * m, 0, 256); out = zeros(n * m)
#include <cmath>
#include <cstdint>
extern "C" void kernel(int n, int m, const uint8_t *image, float *out) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < m; x++) {
      if (x == 0 || y == 0 || x == m - 1 || y == n - 1) { out[y * m + x] = 0; continue; }
      auto at = [&](int v, int u) { return image[(y + v) * m + x + u]; };
      int gx = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
      int gy = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
      out[y * m + x] = std::sqrt(float(gx * gx + gy * gy));
    }
}
