// One-dimensional convolution with a bias and a ReLU, for each filter. Shape seen in: keyword-spotting networks.
// depth: 3
// inputs: signal = rand(m + k - 1 if m and k else 0) - 0.5; weights = rand(n * k) - 0.5; bias = rand(n); out = zeros(n * m)
#include <algorithm>
#include <cstddef>
namespace {
template <class T> struct View {
  T *data;
  size_t columns;
  T &at(size_t r, size_t c) const { return data[r * columns + c]; }
};
}
extern "C" void kernel(size_t n, size_t m, size_t k, const float *signal, const float *weights, const float *bias, float *out) {
  const View<const float> w{weights, k};
  const View<float> y{out, m};
  for (size_t filter = 0; filter < n; ++filter)
    for (size_t t = 0; t < m; ++t) {
      float total = bias[filter];
      for (size_t tap = 0; tap < k; ++tap) total += w.at(filter, tap) * signal[t + tap];
      y.at(filter, t) = std::max(total, 0.0f);
    }
}
