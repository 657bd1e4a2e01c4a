// One loop and one nest that the pass transforms, for tests of how it is loaded and configured.
void fill(int n, const float *x, float *y) {
  float held = 0;
  for (int i = 0; i < n; i++) y[i] = held = x[i] > 0 ? x[i] : held;
}

void columns(long m, long n, const float *a, const float *x, float *y) {
  for (long j = 0; j < m; j++)
    for (long i = 0; i < n; i++) y[i] += a[j * n + i] * x[j];
}
