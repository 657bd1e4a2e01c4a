// For each point, the nearest of 8 centres, whose row of sums then gains the point. Two points may choose the same row.
// depth: 2
// inputs: points = rand(n * m); centres = rand(8 * m); k = 8; sums = zeros(8 * m); members = zeros(8)
void kernel(int n, int m, int k, const float *points, const float *centres, float *sums, int *members) {
  for (int i = 0; i < n; i++) {
    const float *point = points + i * m;
    float least = 3e38f;
    int best = 0;
    for (int c = 0; c < k; c++) {
      float apart = 0;
      for (int d = 0; d < m; d++) apart += (point[d] - centres[c * m + d]) * (point[d] - centres[c * m + d]);
      if (apart < least) least = apart, best = c;
    }
    members[best]++;
    for (int d = 0; d < m; d++) sums[best * m + d] += point[d];
  }
}
