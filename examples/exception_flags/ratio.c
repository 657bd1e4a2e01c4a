// The scalar loop never divides by zero. The vector loop divides in every lane and discards those results.
void hold_ratio(int n, const int *x, float *y) {
  float last = 0;
  for (int i = 0; i < n; i++) {
    if (x[i]) last = 1000.0f / x[i];
    y[i] = last;
  }
}
