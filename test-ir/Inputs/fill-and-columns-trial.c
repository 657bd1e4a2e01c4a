#include "harness.h"

void fill(int n, const float *x, float *y);
void columns(long m, long n, const float *a, const float *x, float *y);

TRIAL {
  int m = between(0, 30);
  fill(n, ARRAY(float, n), ARRAY(float, n));
  columns(m, n, ARRAY(float, m * n), ARRAY(float, m), ARRAY(float, n));
}
