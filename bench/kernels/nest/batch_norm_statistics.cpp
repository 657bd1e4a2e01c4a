// Mean and variance of each feature over a batch, by Welford's method down the columns. Shape seen in: small neural-network libraries.
// depth: 2
// inputs: x = rand(n * m); mean = zeros(n); variance = zeros(n)
#include <cstdint>
extern "C" void kernel(int64_t n, int64_t m, const float *x, float *mean, float *variance) {
  for (int64_t feature = 0; feature < n; ++feature) {
    float centre = 0, spread = 0;
    for (int64_t item = 0; item < m; ++item) {
      const float value = x[item * n + feature], step = value - centre;
      centre += step / static_cast<float>(item + 1);
      spread += step * (value - centre);
    }
    mean[feature] = centre;
    variance[feature] = m > 1 ? spread / static_cast<float>(m - 1) : 0;
  }
}
