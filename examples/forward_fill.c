// Fills each gap (NaN) in a series with the last reading before it.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

__attribute__((noinline)) void forward_fill(size_t n, const double *x, double *y) {
  double last = 0;
  for (size_t i = 0; i < n; i++) {
    if (!isnan(x[i])) last = x[i];
    y[i] = last;
  }
}

enum { LENGTH = 16384, ROUNDS = 10000 };
static double readings[LENGTH], filled[LENGTH];

int main(void) {
  int64_t random = 1;
  for (int i = 0; i < LENGTH; i++) {
    random = random * 48271 % 2147483647;
    readings[i] = random % 2 ? NAN : (double)(random % 1000);
  }
  double checksum = 0;
  for (int round = 0; round < ROUNDS; round++) {
    forward_fill(LENGTH, readings, filled);
    checksum += filled[round];
  }
  printf("checksum %.0f\n", checksum);
}
