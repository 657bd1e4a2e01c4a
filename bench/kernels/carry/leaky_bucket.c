// Queue length that never falls below zero, and how often it passes its capacity. Shape seen in: video rate control.
// inputs: bits = ints(n, 0, 1000) + 600 * flags(n, p); drain = 800; capacity = 3000; level = zeros(n)
#include <stdint.h>
int kernel(int n, const int32_t *restrict bits, int32_t drain, int32_t capacity, int32_t *restrict level) {
  int32_t fullness = 0;
  int overflows = 0;
  for (int i = 0; i < n; i++) {
    fullness += bits[i] - drain;
    if (fullness < 0) fullness = 0;
    overflows += fullness > capacity;
    level[i] = fullness;
  }
  return overflows;
}
