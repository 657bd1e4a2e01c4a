// Cumulative minimum of a masked column; without skipna the first null poisons the rest. Shape seen in: data-frame libraries.
// inputs: x = 50 * walk(n); null = 1 - flags(n, p); skipna = 1; out = zeros(n); out_null = zeros(n)
#include <stddef.h>
#include <stdint.h>
void kernel(ptrdiff_t n, const int32_t *x, const uint8_t *null, int skipna, int32_t *out, uint8_t *out_null) {
  int32_t lowest = INT32_MAX;
  uint8_t poisoned = 0;
  for (ptrdiff_t i = 0; i < n; i++) {
    uint8_t missing = null[i];
    if (missing && !skipna) poisoned = 1;
    if (!missing && x[i] < lowest) lowest = x[i];
    out[i] = lowest;
    out_null[i] = missing | poisoned;
  }
}
