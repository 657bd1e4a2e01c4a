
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

// The sign of a computed NaN may differ between builds. Other NaNs are integers among the floats.
static void show_float(const char *region, int index, double value, const void *element, size_t size) {
  uint64_t bits = 0;
  memcpy(&bits, element, size);
  if (value != value && (uint16_t)bits == 0) printf("%s[%d] = nan\n", region, index);
  else printf("%s[%d] = %a (%#llx)\n", region, index, value, (unsigned long long)bits);
}

#define SHOW_FLOATS(T, region, count) \
  for (int i = 0; i < count; i++) show_float(#region, i, ((T *)region)[i], (T *)region + i, sizeof(T))
