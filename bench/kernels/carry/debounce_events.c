// Keep an event only if enough time has passed since the last one kept. Shape seen in: spike and onset detectors.
// inputs: gap = 1000000; when = np.cumsum(1 + gap * flags(n, p)); kept = zeros(n)
#include <stddef.h>
#include <stdint.h>
size_t kernel(size_t n, const uint64_t *when, uint64_t gap, uint64_t *kept) {
  uint64_t last = 0;
  size_t count = 0;
  for (size_t i = 0; i < n; i++) {
    if (when[i] - last < gap) continue;
    last = kept[count++] = when[i];
  }
  return count;
}
