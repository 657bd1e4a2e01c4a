// Softened gravitational pull of all sources on each body. Shape seen in: N-body codes.
// depth: 2
// inputs: bodies = rand(3 * n); sources = rand(4 * m); pull = zeros(3 * n); soft = 0.01
#include <math.h>
struct vec { double x, y, z; };
struct source { double x, y, z, mass; };
void kernel(int n, int m, const double *bodies, const double *sources, double soft, double *restrict pull) {
  const struct vec *b = (const struct vec *)bodies;
  const struct source *s = (const struct source *)sources;
  for (int i = 0; i < n; i++) {
    struct vec a = {0, 0, 0};
    for (int j = 0; j < m; j++) {
      double dx = s[j].x - b[i].x, dy = s[j].y - b[i].y, dz = s[j].z - b[i].z;
      double r2 = dx * dx + dy * dy + dz * dz + soft;
      double w = s[j].mass / (r2 * sqrt(r2));
      a.x += w * dx, a.y += w * dy, a.z += w * dz;
    }
    pull[3 * i] = a.x, pull[3 * i + 1] = a.y, pull[3 * i + 2] = a.z;
  }
}
