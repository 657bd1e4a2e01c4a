// Smith-Waterman with affine gaps: two rows of state, a score table, and the best cell so far.
// depth: 2
// inputs: a = ints(n, 0, 4); b = ints(m, 0, 4); h = zeros(m + 1); e = zeros(m + 1)
#define MAX(a, b) ((a) > (b) ? (a) : (b))
int kernel(int n, int m, const char *a, const char *b, int *h, int *e) {
  int best = 0;
  for (int i = 0; i < n; i++) {
    int diagonal = 0, f = 0, left = 0;
    for (int j = 0; j < m; j++) {
      e[j] = MAX(e[j] - 1, h[j] - 3);
      f = MAX(f - 1, left - 3);
      left = MAX(MAX(diagonal + (a[i] == b[j] ? 2 : -1), 0), MAX(e[j], f));
      diagonal = h[j];
      h[j] = left;
      best = MAX(best, left);
    }
  }
  return best;
}
