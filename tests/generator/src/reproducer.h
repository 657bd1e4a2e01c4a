
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum edge { GUARD_BEFORE, GUARD_AFTER };

// Copies the data to lie against an inaccessible page.
static char *place(const void *data, size_t size, enum edge edge, int protection) {
  const size_t span = 4 << 20;
  char *pages = (char *)mmap(0, 3 * span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + span;
  mprotect(pages, span, PROT_READ | PROT_WRITE);
  char *copy = memcpy(edge == GUARD_AFTER ? pages + span - size : pages, data, size);
  mprotect(pages, span, protection);
  return copy;
}

#define SHOW_INTEGERS(T, region, count) \
  for (int i = 0; i < count; i++) printf(#region "[%d] = %lld\n", i, (long long)((T *)region)[i])

// A NaN's sign may differ between builds.
#define SHOW_FLOATS(T, region, count)                       \
  for (T *x = (T *)region, *end = x + count; x != end; x++) \
  printf(#region "[%td] = %a\n", x - (T *)region, *x == *x ? *x : __builtin_fabs(*x))
