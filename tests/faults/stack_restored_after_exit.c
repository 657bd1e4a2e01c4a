// flags: -O2
// flags: -O2 -march=x86-64-v3
// The array ends up in registers, but the loop still saves the stack pointer, and its early exit restores it. Such a
// loop cannot move into another function.
#include <stdio.h>

__attribute__((noinline)) void note(int k) { printf("at %d\n", k); }

static inline int keep(int *restrict out, const int *restrict a, int n, int fields) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    int t[fields];
    t[0] = a[i];
    t[1] = a[i] * 3;
    if (t[0] < 0) {
      note(k);
      break;
    }
    if (t[0] > 3) out[k++] = t[1];
  }
  return k;
}

__attribute__((noinline)) void run(int *restrict out, const int *restrict a, int n) { note(keep(out, a, n, 2)); }

int a[1000], out[1000];
int main(void) {
  for (int i = 0; i < 1000; i++) a[i] = i * i % 7;
  a[900] = -1;
  run(out, a, 1000);
}
