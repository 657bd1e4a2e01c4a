// flags: -O2 -march=x86-64-v3 -ffp-contract=fast
// Once fused, one factor equals the other. Two products are then equal, and the merged one is not fused.
#include <stdio.h>

enum { N = 4000 };
float a[N], c[N], y[N], z[N];

__attribute__((noinline)) int keep(int n) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    float x = a[i];
    float sum = __builtin_fmaf(x, x, 0.1f) * 0.3f + c[i];
    z[i] = (x * x + 0.1f) * 0.3f;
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
