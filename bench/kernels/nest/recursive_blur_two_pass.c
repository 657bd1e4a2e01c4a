// A recursive blur of each row, forward and then backward, in place. Shape seen in: image editors.
// depth: 2
// inputs: stride = m + 3; image = rand(stride * (n - 1) + m if n and m else 0); alpha = 0.3
#include <stddef.h>
void kernel(int n, int m, ptrdiff_t stride, float *image, float alpha) {
  if (m < 1) return;
  for (int y = 0; y < n; y++, image += stride) {
    float z = image[0];
    for (int x = 1; x < m; x++) image[x] = z += alpha * (image[x] - z);
    for (int x = m - 2; x >= 0; x--) image[x] = z += alpha * (image[x] - z);
  }
}
