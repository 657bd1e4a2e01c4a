// Undo the Sub filter of a grey row in place, and find its brightest pixel. Shape seen in: PNG decoders.
// inputs: row = ints(n, 0, 256)
#include <stddef.h>
#include <stdint.h>
uint8_t kernel(size_t n, uint8_t *row) {
  if (!n) return 0;
  uint8_t brightest = row[0];
  for (size_t i = 1; i < n; i++) {
    row[i] = (uint8_t)(row[i] + row[i - 1]);
    brightest = row[i] > brightest ? row[i] : brightest;
  }
  return brightest;
}
