// flags: -O2 -march=x86-64-v3
// A filter's exit is widened to the kept elements. Scalar code has passed it in an iteration that stored nothing.
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) long scan(const int *keep, const int *bad, const float *x, float *peak, long n) {
  long sum = 0, i = 1;
  for (;;) {
    int kept;
    do {
      if (i == n) return sum;
      kept = keep[i];
      int is_bad = bad[i] * bad[i] + bad[i] == 1111 * 1112;
      if ((kept == 0) & is_bad) return -1;
      if (!is_bad) peak[i] = fmaxf(x[i] > 0 ? peak[i - 1] : 0, x[i]);
      i++;
    } while (!kept);
    sum += kept;
  }
}

enum { N = 4000 };
int keep[N], bad[N];
float x[N];

int main(void) {
  volatile long n = N;
  float *volatile peak = 0;
  for (int i = 0; i < N; i++) keep[i] = bad[i] = 1111;
  printf("%ld\n", scan(keep, bad, x, peak, n));
}
