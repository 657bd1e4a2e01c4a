void hold(long n, const int *x, int *y) {
  int last = 0;
  for (long i = 0; i < n; i++) {
    if (x[i] > 0) last = x[i];
    y[i] = last;
  }
}
