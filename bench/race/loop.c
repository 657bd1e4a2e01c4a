// Scalar code wins on this loop when its branches are predicted, and vector code when they are not.
void fill_within_limit(long n, float *x, int limit) {
  float held = 0;
  int age = limit;
  for (long i = 0; i < n; i++) {
    if (x[i] == x[i]) {
      held = x[i];
      age = 0;
    } else if (age++ < limit) {
      x[i] = held;
    }
  }
}
