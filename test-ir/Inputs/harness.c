#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define COUNT(items) (sizeof(items) / sizeof *(items))
enum { PAGE = 4096 };

extern void __asan_init(void) __attribute__((weak));

static struct Array {
  char *mapping, *start;
  size_t mapped, bytes;
} arrays[256];
static size_t live;
static int percent_nonzero, guard_in_front;
static uint64_t hash, seed = 1;

int between(int low, int high) {
  seed = seed * 6364136223846793005u + 1442695040888963407u;
  return low + (uint32_t)(seed >> 33) % (uint32_t)(high - low + 1);
}

void observe(const void *bytes, size_t size) {
  for (size_t at = 0; at < size; at++) hash = (hash ^ ((const uint8_t *)bytes)[at]) * 1099511628211u;
}

static char *allocate(size_t bytes) {
  if (live == COUNT(arrays)) abort();
  struct Array *made = &arrays[live++];
  // AddressSanitizer guards the heap to the byte, which is stricter than a page.
  if (__asan_init) {
    *made = (struct Array){.start = malloc(bytes), .bytes = bytes};
    return made->start;
  }
  size_t usable = (bytes + PAGE - 1) / PAGE * PAGE, mapped = usable + 2 * PAGE;
  char *mapping = mmap(NULL, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED || (usable && mprotect(mapping + PAGE, usable, PROT_READ | PROT_WRITE))) abort();
  *made = (struct Array){mapping, mapping + PAGE + (guard_in_front ? 0 : usable - bytes), mapped, bytes};
  return made->start;
}

void *array(size_t count, size_t size, int is_float) {
  char *start = allocate(count * size);
  for (size_t at = 0; at < count; at++) {
    int64_t number = between(0, 99) < percent_nonzero ? between(1, 100) * (between(0, 2) ? 1 : -1) : 0;
    // Sevenths are inexact, so a sum that is regrouped or fused comes out differently.
    if (is_float && size == sizeof(float)) ((float *)start)[at] = number / 7.0f;
    else if (is_float) ((double *)start)[at] = number / 7.0;
    // Not memcpy, through which MemorySanitizer would pass on what it last knew of this uninstrumented stack.
    else for (size_t byte = 0; byte < size; byte++) start[at * size + byte] = number >> 8 * (byte % 8);
  }
  return start;
}

float *special_floats(size_t count) {
  static const float specials[] = {NAN, NAN, 0.0f, -0.0f, -0.0f, 1, -1, INFINITY, -INFINITY};
  float *floats = ARRAY(float, count);
  int kinds = between(1, COUNT(specials));
  for (size_t at = 0; at < count; at++)
    if (!between(0, 3)) floats[at] = specials[between(0, kinds - 1)];
  return floats;
}

static void hash_and_release_arrays(void) {
  while (live) {
    struct Array *last = &arrays[--live];
    observe(last->start, last->bytes);
    if (last->mapping) munmap(last->mapping, last->mapped);
    else free(last->start);
  }
}

int main(void) {
  static const int lengths[] = {0, 1, 3, 8, 9, 16, 31, 33, 64, 65, 127, 200, 1100}, densities[] = {0, 6, 50, 94, 100};
  for (size_t length = 0; length < COUNT(lengths); length++)
    for (size_t density = 0; density < COUNT(densities); density++) {
      hash = 0, percent_nonzero = densities[density], guard_in_front = !guard_in_front;
      trial(lengths[length]);
      hash_and_release_arrays();
      printf("n = %d, %d%% nonzero: %016lx\n", lengths[length], percent_nonzero, hash);
    }
}
