// flags: -O2
// Only the exit uses `r`. Baseline code converts an unsigned long with a subtraction, which gives -0 when it rounds down.
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline))
double gather(int *restrict out, const int *restrict a, const int *restrict tag, const unsigned long *restrict x, int n) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    double r = 1;
    if (a[i] > 3) {
      r = x[i];
      out[k++] = a[i];
    }
    if (tag[i] < 0) return r;
  }
  return -1;
}

int a[1000], tag[1000], out[1000];
unsigned long x[1000];
int main(void) {
  for (int i = 0; i < 1000; i++) a[i] = i % 2 ? 5 : 1;
  tag[501] = -1;
  fesetround(FE_DOWNWARD);
  double r = gather(out, a, tag, x, 1000);
  fesetround(FE_TONEAREST);
  printf("%g\n", r);
}
