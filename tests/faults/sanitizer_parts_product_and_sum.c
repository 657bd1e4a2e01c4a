// flags: -O2 -march=x86-64-v3 -ffp-contract=fast -fsanitize=address
// The sanitizer checks the load of `c[i]` with a branch, which parts the product from its sum. They are not fused.
#include <stdio.h>

enum { N = 4000 };
float a[N], c[N], y[N], z[N];

__attribute__((noinline)) int keep(int n) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    float sum = a[i] * 0.3f + c[i];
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
