// A filter on interleaved channels whose number is known only at run time.
// depth: 2
// inputs: channels = 2; x = rand(2 * (n + m)); taps = rand(m); y = zeros(2 * n)
void kernel(int n, int m, int channels, const float *x, const float *taps, float *y) {
  for (int i = 0; i < n; i++)
    for (int c = 0; c < channels; c++) {
      float sum = 0;
      for (int t = 0; t < m; t++) sum += taps[t] * x[(i + t) * channels + c];
      *y++ = sum;
    }
}
