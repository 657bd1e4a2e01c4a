// Resampling with an oversampled filter: each output blends four sums over neighbouring entries of a table, whose pitch is a field that the loop reads below its exit.
// depth: 2
// inputs: shape = [8, 147, 160]; table = rand(8 * m + 16) - 0.5; x = rand(n + m); y = zeros(2 * n)
int kernel(int n, int m, const unsigned *shape, const float *table, const float *x, float *y) {
  int at = 0, made = 0;
  unsigned phase = 0, step = shape[1], phases = shape[2];
  while (at < n && made < 2 * n) {
    unsigned first = phase * shape[0] / phases;
    float sum[4] = {0};
    for (int t = 0; t < m; t++)
      for (int e = 0; e < 4; e++) sum[e] += x[at + t] * table[t * shape[0] + first + e];
    float between = (float)phase / phases;
    y[made++] = (sum[0] + sum[3]) * between + (sum[1] + sum[2]);
    phase += step;
    if (phase >= phases) phase -= phases, at++;
  }
  return made;
}
