// Interleave two dense columns as a mask says. Shape seen in: query engines, for CASE expressions.
// inputs: mask = flags(n, p); then = rand(mask.sum()); otherwise = rand(n - mask.sum()); out = zeros(n)
#include <stddef.h>
#include <stdint.h>
void kernel(size_t n, const uint8_t *mask, const float *then, const float *otherwise, float *out) {
  for (size_t i = 0; i < n; i++) out[i] = mask[i] ? *then++ : *otherwise++;
}
