// The power at each of several frequencies. Shape seen in: tone detectors.
// depth: 2
// inputs: pcm = ints(m, -20000, 20000); coef = 2 * np.cos(3 * rand(n)); power = zeros(n)
#include <stdint.h>
void kernel(int n, int m, const int16_t *pcm, const float *coef, float *power) {
  for (int tone = 0; tone < n; tone++) {
    float q1 = 0, q2 = 0;
    for (int t = 0; t < m; t++) {
      float q0 = coef[tone] * q1 - q2 + pcm[t];
      q2 = q1;
      q1 = q0;
    }
    power[tone] = q1 * q1 + q2 * q2 - coef[tone] * q1 * q2;
  }
}
