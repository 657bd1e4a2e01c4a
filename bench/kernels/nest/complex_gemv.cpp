// y = A*x on interleaved complex floats, with a leading dimension. Shape seen in: beamformers and BLAS fallbacks.
// depth: 2
// inputs: lda = m + 1; a = rand(2 * (lda * (n - 1) + m) if n and m else 0) - 0.5; x = rand(2 * m) - 0.5; y = zeros(2 * n)
namespace {
struct Complex {
  float re, im;
  Complex operator*(Complex o) const { return {re * o.re - im * o.im, re * o.im + im * o.re}; }
  void operator+=(Complex o) { re += o.re, im += o.im; }
};
}
extern "C" void kernel(int n, int m, const float *a, int lda, const float *x, float *y) {
  auto *matrix = reinterpret_cast<const Complex *>(a), *in = reinterpret_cast<const Complex *>(x);
  auto *out = reinterpret_cast<Complex *>(y);
  for (int r = 0; r < n; ++r) {
    Complex total{};
    for (int c = 0; c < m; ++c) total += matrix[r * lda + c] * in[c];
    out[r] = total;
  }
}
