// A program for `lanejam bisect`: it passes overlapping arrays as `restrict` pointers, which a scalar loop forgives.
#include <stdio.h>

void fill_forward(int n, const int *x, int *y);
void use_then_hold(int n, const int *x, int *y);
void hold_successor(int n, const int *x, int *y);

enum { LENGTH = 1000, CALLS = 100 };
static int readings[LENGTH] = {[3] = 8, [500] = 5}, filled[LENGTH], steps[LENGTH];

int main(void) {
  fill_forward(LENGTH, readings, filled);
  use_then_hold(LENGTH, readings, steps);
  printf("%d %d\n", filled[700], steps[500]);

  int counts_up = 1;
  for (int call = 0; call < CALLS; call++) {
    int numbers[LENGTH + 1] = {1};
    hold_successor(LENGTH, numbers, numbers + 1);
    counts_up &= numbers[LENGTH] == LENGTH + 1;
  }
  printf("counts up: %s\n", counts_up ? "yes" : "no");
}
