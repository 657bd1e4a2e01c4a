// RUN: env LANEJAM='force;width=32;jam=1' %asm %avx2 %s | FileCheck %s
#include <stddef.h>

// Four comparisons become bits together.
// CHECK-LABEL: {{^}}last_match.lanejam:
// CHECK-COUNT-3: vpacksswb
// CHECK: vpmovmskb
// CHECK-NOT: vmovmskps
// CHECK: jne
float last_match(size_t n, const int *keys, const float *values, int key) {
  float found = 0;
  for (size_t i = 0; i < n; i++)
    if (keys[i] == key) found = values[i];
  return found;
}

// The next 32 columns are two lines.
// CHECK-LABEL: {{^}}column_sums.lanejam:
// CHECK-COUNT-2: prefetcht1
void column_sums(size_t rows, size_t columns, const float *a, float *restrict sums) {
  for (size_t j = 0; j < columns; j++) {
    float sum = 0;
    for (size_t i = 0; i < rows; i++) sum += a[i * columns + j];
    sums[j] = sum;
  }
}
