// Prediction residual with 64-bit sums and a run-time order. Shape seen in: lossless audio encoders.
// depth: 2
// inputs: order = min(m, 12); count = n * m // max(order, 1); pcm = ints(count + order if count else 0, -30000, 30000); coef = ints(order, -2000, 2000); shift = 11; residual = zeros(count)
#include <stdint.h>
void kernel(int count, int order, const int32_t *restrict pcm, const int32_t *restrict coef, int shift, int32_t *restrict residual) {
  const int32_t *now = pcm + order;
  for (int i = 0; i < count; i++) {
    int64_t prediction = 0;
    for (int j = 0; j < order; j++) prediction += (int64_t)coef[j] * now[i - j - 1];
    residual[i] = now[i] - (int32_t)(prediction >> shift);
  }
}
