// Undoes PNG's Paeth filter on grey rows, in place.
// depth: 2
// inputs: image = ints((n + 1) * (m + 1), 0, 256)
#include <stdlib.h>
void kernel(int n, int m, unsigned char *image) {
  int stride = m + 1;
  for (int y = 1; y <= n; y++) {
    unsigned char *row = image + y * stride, *prior = row - stride;
    for (int x = 1; x <= m; x++) {
      int a = row[x - 1], b = prior[x], c = prior[x - 1], p = a + b - c;
      int pa = abs(p - a), pb = abs(p - b), pc = abs(p - c);
      row[x] += pa <= pb && pa <= pc ? a : pb <= pc ? b : c;
    }
  }
}
