// Spread decoded values to their rows in place, from the back. Shape seen in: Parquet readers.
// inputs: levels = flags(n, p); values = rand(n); present = levels.sum(); max_level = 1
#include <cstdint>
extern "C" void kernel(int n, const int16_t *levels, int16_t max_level, float *values, int present) {
  int from = present;
  for (int i = n - 1; i >= 0; --i) {
    if (levels[i] == max_level) values[i] = values[--from];
    else values[i] = 0;
  }
}
