// flags: -O2
// flags: -O2 -march=x86-64-v3
// flags: -O2 -fsanitize=address
// `scaled` lives on the stack for one iteration. Vector code keeps it in registers, but the way to the abort must store it.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

[[noreturn]] __attribute__((noinline)) void report(const int &value) {
  printf("%d\n", value);
  exit(0);
}

__attribute__((noinline)) void running_top(const int *x, int *y, int n) {
  int top = 0;
  for (int i = 0; i < n; i++) {
    int scaled = x[i] * 3;
    if (scaled < 0) report(scaled);
    y[i] = top = std::max(top, scaled);
  }
}

int x[1000], y[1000];
int main(int argc, char **) {
  for (int i = 0; i < 1000; i++) x[i] = i * i % 701;
  running_top(x, y, 999 + argc);
  printf("%d %d\n", y[20], y[999]);
  x[900] = -5;
  running_top(x, y, 999 + argc);
}
