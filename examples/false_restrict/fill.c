// Two loops that give the same results whether or not they are transformed.
void fill_forward(int n, const int *x, int *y) {
  int last = 0;
  for (int i = 0; i < n; i++) {
    if (x[i]) last = x[i];
    y[i] = last;
  }
}

void use_then_hold(int n, const int *x, int *y) {
  int last = 0;
  for (int i = 0; i < n; i++) {
    y[i] = x[i] - last;
    if (x[i]) last = x[i];
  }
}
