// Positions of the local maxima above a threshold. Shape seen in: signal-processing libraries.
// inputs: x = rand(n); threshold = 1 - p; peaks = zeros(n)
#include <stddef.h>
size_t kernel(size_t n, const float *x, float threshold, int *peaks) {
  size_t found = 0;
  for (size_t i = 1; i + 1 < n; i++)
    if (x[i] > threshold && x[i] > x[i - 1] && x[i] >= x[i + 1]) peaks[found++] = i;
  return found;
}
