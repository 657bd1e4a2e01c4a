// A test defines TRIAL, which the harness calls for many lengths `n` and densities of data.
// After each call it prints a hash of every array and of all that was observed.
#pragma once
#include <stddef.h>
#include <stdint.h>

// Unoptimized, so that the loops under test are not inlined and know nothing of their arguments.
#define TRIAL __attribute__((optnone, noinline)) void trial(int n)

// Small numbers of both signs among zeros, next to a page that cannot be touched.
#define ARRAY(type, count) ((type *)array(count, sizeof(type), (type)0.5 != 0))

#define OBSERVE(expression)                                                                                            \
  do {                                                                                                                 \
    __auto_type observed = (expression);                                                                               \
    observe(&observed, sizeof observed);                                                                               \
  } while (0)

void trial(int n);
void *array(size_t count, size_t size, int is_float);
void observe(const void *bytes, size_t size);
// Both ends are included.
int between(int low, int high);
// Floats among which are NaNs, infinities, zeros of both signs and many ties.
float *special_floats(size_t count);
