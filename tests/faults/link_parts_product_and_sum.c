// flags: -O2 -march=x86-64-v3 -ffp-contract=fast -flto -fuse-ld=lld
// Needs LANEJAM=force. The link finds the stride to be -1 and puts a reversal between the product and its sum.
#include <stdio.h>
#include <string.h>
enum { N = 2048, M = 100 };
float a[N * M], y[M], z[M+1], b[N*M];
long step = -1, wide = 1;
__attribute__((noinline)) void kernel(const char *code, long n, long m, float *restrict y, const float *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) y[j] = y[j] + 0.3f * a[i * m + m - 1 + j * (step * wide)];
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
