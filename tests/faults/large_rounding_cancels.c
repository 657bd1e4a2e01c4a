// flags: -O2 -march=x86-64-v3
// Without its rare call, `lrint` fits 32 bits and its high part is zero. No load may be made early on the strength of that.
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) void look_up(const double *x, int **rows, long first, int *y, long n) {
  for (long i = 0; i < n; i++) {
    long whole = lrint(x[i]);
    long high = whole - (int)whole;
    y[i] = rows[high - first][i] + (int)whole;
  }
}

enum { N = 4000 };
double x[N];
int y[N], row[N], *rows[1] = {row};

int main(void) {
  volatile long n = N, first = 1L << 36;
  for (int i = 0; i < N; i++) x[i] = first + i;
  look_up(x, rows, first, y, n);
  printf("%d\n", y[N - 1]);
}
