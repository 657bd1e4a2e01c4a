// flags: -O2 -march=x86-64-v3
// flags: -O2
// A nest that is checked in strips has an array of variable length that only a fatal exit uses. Its scalar copy cannot
// move into another function.
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void sparse(int n, int width, const int *first, const int *column, const double *value,
                                      const double *x, double *y) {
  for (int i = 0; i < n; i++) {
    char message[width];
    if (first[i] < 0) {
      snprintf(message, sizeof message, "row %d is broken", i);
      puts(message);
      exit(1);
    }
    double sum = 0;
    for (int e = first[i]; e < first[i + 1]; e++) sum += value[e] * x[column[e]];
    y[i] = sum;
  }
}

int first[101], column[2000];
double value[2000], x[100], y[100];

int main(int argc, char **argv) {
  for (int i = 0; i <= 100; i++) first[i] = 20 * i, x[i % 100] = i;
  for (int e = 0; e < 2000; e++) column[e] = e * 7 % 100, value[e] = e % 5;
  sparse(100, 40 + argc, first, column, value, x, y);
  printf("%g\n", y[99]);
}
