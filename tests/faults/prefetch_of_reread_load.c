// flags: -O2 -march=x86-64-v3
// flags: -O2 -march=x86-64-v4
// A load that only a final value needs is made after the loop, so no step has the index from which to prefetch it.
#include <stdio.h>

__attribute__((noinline)) long keep(long n, const int *restrict key, const int *restrict shift, const double *restrict x,
                                    int *restrict out, double *restrict result) {
  long k = 0;
  double last = 0;
  for (long i = 0; i < n; i++)
    if (key[i] > 0) {
      out[k++] = key[i];
      last = x[i + shift[i]];
    }
  *result = last;
  return k;
}

enum { N = 1000 };
int key[N], shift[N], out[N];
double x[N + 4];

int main(void) {
  volatile long n = N;
  for (int i = 0; i < N; i++) key[i] = i % 13 - 6, shift[i] = i % 4, x[i] = i;
  double last;
  long k = keep(n, key, shift, x, out, &last);
  printf("%ld %d %g\n", k, out[k - 1], (double)last);
}
