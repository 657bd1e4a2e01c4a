// Horizontal box blur with a sliding float sum. Shape seen in: imaging libraries.
// depth: 2
// inputs: radius = 3; src = rand(n * (m + 2 * radius + 1)); dst = zeros(n * m)
void kernel(int n, int m, int radius, const float *src, float *dst) {
  const int window = 2 * radius + 1, pitch = m + window;
  const float scale = 1.0f / window;
  for (int y = 0; y < n; y++) {
    const float *in = src + y * pitch;
    float *out = dst + y * m, sum = 0;
    for (int x = 0; x < window; x++) sum += in[x];
    for (int x = 0; x < m; x++) {
      out[x] = sum * scale;
      sum += in[x + window] - in[x];
    }
  }
}
