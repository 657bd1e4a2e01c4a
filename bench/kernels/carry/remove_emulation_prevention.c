// Drop the 3 that follows two zero bytes. Shape seen in: H.264 and HEVC parsers.
// inputs: nal = np.where(flags(n, p), rng.choice([0, 0, 3], n), ints(n, 4, 256))
// inputs: rbsp = zeros(int(n - np.sum((nal[2:] == 3) & (nal[1:-1] == 0) & (nal[:-2] == 0))))
#include <stdint.h>
int kernel(int n, const uint8_t *nal, uint8_t *rbsp) {
  int size = 0, zeros = 0;
  for (int i = 0; i < n; i++) {
    uint8_t byte = nal[i];
    if (zeros < 2 || byte != 3) rbsp[size++] = byte;
    zeros = byte ? 0 : zeros + 1;
  }
  return size;
}
