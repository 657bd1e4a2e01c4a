// flags: -O2 -march=x86-64-v3 -ffp-contract=fast
// Needs LANEJAM=force. The back end turns `x * 2` into `x + x`, so the cube shares its square with the sum, which is not fused.
#include <stdio.h>

enum { N = 4000 };
float a[N], c[N], y[N], z[N];

__attribute__((noinline)) int keep(int n) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    float x = a[i];
    float sum = (x + x) * (x + x) + c[i];
    z[i] = __builtin_powif(x * 2, 3);
    if (sum > 0)
      y[k++] = sum;
  }
  return k;
}

int main(void) {
  for (int i = 0; i < N; i++) {
    a[i] = 1 + i / 7001.0f;
    c[i] = i * 7919 % 11 < 5 ? -1e6f : -0.29f;
  }
  int kept = keep(N);
  double total = 0;
  for (int i = 0; i < kept; i++)
    total += y[i];
  printf("%d %a %a\n", kept, total, z[N / 2]);
}
