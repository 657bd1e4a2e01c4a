// flags: -O2 -march=x86-64-v3
// flags: -O3 -march=x86-64-v4
// An exit that throws does not end the program, so the lanes beyond it may raise no flag.
#include <cfenv>
#include <cstdio>

__attribute__((noinline)) void fill(const float *__restrict x, float *__restrict y, int n) {
  float last = 0;
  for (int i = 0; i < n; i++) {
    if (x[i] * x[i] > 100) throw 1;
    if (x[i] > 0) last = x[i];
    y[i] = last;
  }
}

float x[4000], y[4000];
int main() {
  for (int i = 0; i < 4000; i++) x[i] = i < 200 ? 1 : i == 200 ? 11 : 1e30f;
  std::feclearexcept(FE_ALL_EXCEPT);
  try {
    fill(x, y, 4000);
  } catch (int) {
  }
  int overflow = std::fetestexcept(FE_OVERFLOW) != 0;
  std::printf("%g, overflow %d\n", y[199], overflow);
}
