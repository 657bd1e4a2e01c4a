// flags: -O2 -march=x86-64-v3 -ffp-contract=fast
// A product whose only other reader is an assumption is fused, since the back end drops assumptions first.
#include <stdio.h>

enum { N = 4000 };
float a[N], b[N], c[N], y[N];

__attribute__((noinline)) int keep(int n) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    float product = a[i] * b[i];
    __builtin_assume(product > 0);
    float sum = product + c[i];
    if (sum > 0)
      y[k++] = sum;
  }
  return k;
}

int main(void) {
  for (int i = 0; i < N; i++) {
    a[i] = 1 + i / 7.0f;
    b[i] = 1 + i % 13 / 3.0f;
    c[i] = i * 7919 % 11 < 5 ? -1e6f : -i / 7.0f;
  }
  int kept = keep(N);
  double total = 0;
  for (int i = 0; i < kept; i++)
    total += y[i];
  printf("%d %a\n", kept, total);
}
