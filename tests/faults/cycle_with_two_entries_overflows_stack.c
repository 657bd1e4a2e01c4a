// flags: -O2
// flags: -O2 -march=haswell
// A jump into the middle of an inner loop makes a cycle that is no loop to LLVM, and whose phis depend on each other.
#include <stdio.h>

int a[1000], b[1000];

__attribute__((noinline))
void settle(int *out, const int *in, int n) {
  for (int i = 0; i < n; i++) {
    unsigned x = in[i];
    if (x & 1) goto middle;
    do {
      x = x * 3 + 1;
      if (x > 100000) break;
    middle:
      x = x * 5 + 7;
    } while (x < 50000);
    out[i] = x;
  }
}

int main(void) {
  for (int i = 0; i < 1000; i++) a[i] = i;
  settle(b, a, 1000);
  printf("%d %d\n", b[10], b[11]);
}
