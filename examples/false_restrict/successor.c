// `restrict` promises that x and y do not overlap, so the vector loop reads several x before it writes any y.
void hold_successor(int n, const int *restrict x, int *restrict y) {
  int last = 0;
#pragma nounroll
  for (int i = 0; i < n; i++) {
    if (x[i]) last = x[i] + 1;
    y[i] = last;
  }
}
