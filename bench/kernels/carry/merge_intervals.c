// Join sorted intervals that overlap. Shape seen in: genomics and calendar code.
// inputs: start = np.cumsum(1 + 9 * flags(n, p)); end = start + ints(n, 1, 5); starts = zeros(n); ends = zeros(n)
#include <stddef.h>
size_t kernel(size_t n, const int *start, const int *end, int *starts, int *ends) {
  size_t count = 0;
  int from = 0, to = 0;
  for (size_t i = 0; i < n; i++) {
    if (start[i] > to) {
      starts[count] = from;
      ends[count++] = to;
      from = start[i];
      to = end[i];
    } else if (end[i] > to) {
      to = end[i];
    }
  }
  return count;
}
