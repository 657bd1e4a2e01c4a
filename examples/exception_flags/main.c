// A program for `lanejam bisect`: it prints a floating-point exception flag without `#pragma STDC FENV_ACCESS ON`.
#include <fenv.h>
#include <stdio.h>

void fill_forward(int n, const int *x, int *y);
void use_then_hold(int n, const int *x, int *y);
void hold_ratio(int n, const int *x, float *y);

enum { LENGTH = 1000 };
static int readings[LENGTH] = {[3] = 8, [500] = 5}, filled[LENGTH], steps[LENGTH];
static float ratios[LENGTH];

int main(void) {
  fill_forward(LENGTH, readings, filled);
  use_then_hold(LENGTH, readings, steps);
  hold_ratio(LENGTH, readings, ratios);
  printf("%d %d %g\n", filled[700], steps[500], ratios[700]);
  printf("divided by zero: %s\n", fetestexcept(FE_DIVBYZERO) ? "yes" : "no");
}
