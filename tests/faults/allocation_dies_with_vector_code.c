// flags: -O2 -march=x86-64-v3
// A probed nest calls `alloca`, and only an early exit uses the memory. The scalar copy allocates it in a frame that is gone.
#include <alloca.h>
#include <stdio.h>

__attribute__((noinline)) void complain(char *message, int row) {
  snprintf(message, 2000, "row %01500d is broken", row);
  puts(message + 1500);
}

__attribute__((noinline)) void sparse(int n, const int *first, const int *column, const double *value, const double *x,
                                      double *y) {
  for (int i = 0; i < n; i++) {
    char *message = alloca(2000);
    if (first[i + 1] < 0) {
      complain(message, i);
      puts(message + 1500);
      return;
    }
    double sum = 0;
    for (int e = first[i]; e < first[i + 1]; e++) sum += value[e] * x[column[e]];
    y[i] = sum;
  }
}

int first[101], column[2000];
double value[2000], x[100], y[100];

int main(void) {
  for (int i = 0; i < 100; i++) first[i] = 20 * i, x[i] = i;
  first[90] = -1;
  for (int e = 0; e < 2000; e++) column[e] = e * 7 % 100, value[e] = e % 5;
  sparse(100, first, column, value, x, y);
  printf("%g\n", y[80]);
}
