// A wavelet step with periodic ends: two filters, decimated by two.
// depth: 2
// inputs: length = 16 * n; taps = min(8, length); x = rand(length); lo = rand(8); hi = rand(8); out = zeros(length)
void kernel(int length, int taps, const double *x, const double *lo, const double *hi, double *out) {
  int half = length / 2;
  for (int i = 0; i < half; i++) {
    double s = 0, d = 0;
    for (int t = 0; t < taps; t++) {
      int j = (2 * i + t) % length;
      s += lo[t] * x[j], d += hi[t] * x[j];
    }
    out[i] = s, out[half + i] = d;
  }
}
