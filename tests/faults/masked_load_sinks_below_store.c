// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=znver4
// Each flagged cell is read and then cleared. LLVM would move the masked load down to the select that uses it.
#include <stdio.h>

__attribute__((noinline)) void drain(int n, int m, const int *restrict flags, float *restrict cells, float *restrict out) {
  for (int i = 0; i < n; i++) {
    float held = 0, sum = 0;
    for (int j = 0; j < m; j++) {
      sum = sum / 3 + held;
      if (flags[j * n + i]) {
        held = cells[j * n + i];
        cells[j * n + i] = 1;
      }
    }
    out[i] = sum;
  }
}

int flags[128 * 100];
float cells[128 * 100], out[128];
int main(void) {
  for (int round = 0; round < 20; round++) {
    for (int i = 0; i < 128 * 100; i++) flags[i] = i % 3, cells[i] = i % 17;
    drain(128, 100, flags, cells, out);
    double total = 0;
    for (int i = 0; i < 128; i++) total += out[i];
    printf("%a\n", total);
  }
}
