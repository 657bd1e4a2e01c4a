// The Thomas algorithm for many systems, with a work array of variable length declared in the loop.
// depth: 2
// inputs: lower = rand(n * m); diagonal = rand(n * m) + 3; upper = rand(n * m); x = rand(n * m)
void kernel(int n, int m, const double *lower, const double *diagonal, const double *upper, double *x) {
  if (m < 1) return;
  for (int s = 0; s < n; s++) {
    double work[m];
    const double *a = lower + s * m, *b = diagonal + s * m, *c = upper + s * m;
    double *d = x + s * m;
    work[0] = c[0] / b[0];
    d[0] = d[0] / b[0];
    for (int i = 1; i < m; i++) {
      double scale = 1 / (b[i] - a[i] * work[i - 1]);
      work[i] = c[i] * scale;
      d[i] = (d[i] - a[i] * d[i - 1]) * scale;
    }
    for (int i = m - 2; i >= 0; i--) d[i] -= work[i] * d[i + 1];
  }
}
