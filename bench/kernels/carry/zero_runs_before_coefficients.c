// (run, level) pairs of the non-zero coefficients. Shape seen in: image and video encoders.
// inputs: coef = flags(n, p) * ints(n, 1, 200); pairs = zeros(2 * np.count_nonzero(coef))
#include <stdint.h>
struct token { int16_t run, level; };
int kernel(int n, const int16_t *coef, int16_t *pairs) {
  struct token *next = (struct token *)pairs;
  int run = 0;
  for (int i = 0; i < n; i++) {
    if (coef[i] == 0) {
      run++;
    } else {
      *next++ = (struct token){(int16_t)run, coef[i]};
      run = 0;
    }
  }
  return next - (struct token *)pairs;
}
