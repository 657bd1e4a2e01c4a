// flags: -O2 -march=icelake-server
// A load that is known to be readable may be made early. The audit must not try it with a null array.
#include <stdio.h>

static unsigned cells[640];

__attribute__((noinline)) void copy_cell(int half, float level) {
  for (int i = 0; i < 320; i++)
    if (!(1.0f >= level)) cells[(half & 1) * 320] = cells[3];
}

volatile int half = 1;
volatile float level = 2;

int main(void) {
  cells[3] = half + 6;
  copy_cell(half, level);
  printf("%u\n", cells[320]);
}
