// The strongest bin of an interleaved spectrum, with a square root that may set errno. Shape seen in: pitch detectors.
// inputs: spectrum = rand(2 * n) - 0.5; magnitude = zeros(n)
#include <math.h>
typedef struct { float re, im; } cpx;
int kernel(int n, const float *spectrum, float *magnitude) {
  const cpx *bin = (const cpx *)spectrum;
  float top = 0;
  int where = 0;
  for (int k = 0; k < n; k++) {
    float m = sqrtf(bin[k].re * bin[k].re + bin[k].im * bin[k].im);
    magnitude[k] = m;
    if (m > top) top = m, where = k;
  }
  return where;
}
