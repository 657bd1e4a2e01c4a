// Dense rank of a sorted column; missing rows get -1 and do not break a tie. Shape seen in: data-frame libraries.
// inputs: x = np.cumsum(flags(n, p)).astype(float); x[rand(n) < 0.05] = np.nan; rank = zeros(n)
#include <math.h>
#include <stdint.h>
int64_t kernel(int64_t n, const double *x, int64_t *rank) {
  double previous = NAN;
  int64_t groups = 0;
  for (int64_t i = 0; i < n; i++) {
    if (isnan(x[i])) {
      rank[i] = -1;
      continue;
    }
    if (x[i] != previous) groups++;
    previous = x[i];
    rank[i] = groups;
  }
  return groups;
}
