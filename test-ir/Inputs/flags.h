// Observes the floating-point flags that a call raises.
#pragma once
#include <fenv.h>

#include "harness.h"

#define WATCH(call)                                                                                                    \
  do {                                                                                                                 \
    feclearexcept(FE_ALL_EXCEPT);                                                                                      \
    call;                                                                                                              \
    OBSERVE(fetestexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO));                                                    \
  } while (0)

// The harness's floats, with a number in place of each zero.
__attribute__((optnone, noinline)) static float *floats_with(int n, float for_zero) {
  float *x = ARRAY(float, n);
  for (int i = 0; i < n; i++)
    if (x[i] == 0) x[i] = for_zero;
  return x;
}
