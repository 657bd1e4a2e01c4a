// flags: -O2 -march=x86-64-v3 -ffp-contract=fast
// The rehearsal omits loop-distribute. Once distributed, the sum is vectorized with a reversal after its product.
#include <stdio.h>
#include <string.h>
enum { N = 2048, M = 100 };
float a[N * M], y[M], z[M+1], h[N][M+3];
__attribute__((noinline)) void kernel(const char *code, long n, long m, float *restrict y, const float *restrict a) {
  for (long i = 0; i < n; i++)
#pragma clang loop distribute(enable)
    for (long j = 0; j < m; j++) { h[i][j+3] = h[i][j] + 1; y[j] = y[j] + a[i * m + m - 1 - j] * a[i*m+m-1-j]; }
}
int main(void) {
  long s = 1;
  for (int i = 0; i < N * M; i++) s = s * 48271 % 2147483647, a[i] = s / 2147483647.f;
  volatile long n = N, m = M;
  kernel("\2\1", n, m, y, a);
  unsigned long sum = 0;
  for (int j = 0; j < M; j++) { unsigned u; memcpy(&u, y + j, 4); sum = sum * 31 + u; }
  printf("%lx\n", sum);
}
