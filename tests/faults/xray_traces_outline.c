// flags: -O2 -march=x86-64-v3 -fxray-instrument -fxray-instruction-threshold=100000 -fxray-ignore-loops
// Only `fill` asks to be traced. Its outlined code must not report entries of its own.
#include <stdio.h>

int __xray_set_handler(void (*handler)(int, int));
int __xray_patch(void);

float marks[4096];
float filled[4096];
int count = 4096;
volatile int events;

__attribute__((noinline, xray_always_instrument)) void fill(void) {
  float last = 0;
  for (int i = 0; i < count; i++) {
    if (marks[i] > 0)
      last = marks[i];
    filled[i] = last;
  }
}

__attribute__((xray_never_instrument)) void handler(int function, int kind) {
  events++;
}

int main(void) {
  __xray_set_handler(handler);
  __xray_patch();
  fill();
  printf("%d\n", events);
  return 0;
}
