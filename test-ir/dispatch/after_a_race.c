// The referee that a raced loop adds to the file does not make later functions seem to have a target of their own.
// RUN: %remarks %s 2>&1 | FileCheck %s
// CHECK-COUNT-2: remark: vectorized {{.*}} chosen at run time
void first(long n, const int *x, int *y) {
  for (long i = 0, kept = 0; i < n; i++)
    if (x[i] > 0) y[kept++] = x[i];
}

void second(long n, const int *x, int *y) {
  for (long i = 0, kept = 0; i < n; i++)
    if (x[i] < 0) y[kept++] = x[i];
}
