// Arrays that are declared inside a nest: work rows, and a tile that LLVM has put in registers.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O3 %s | FileCheck %s
// RUN: env LANEJAM=force %remarks %avx2 -fsanitize=address %s 2>&1 | FileCheck %s --check-prefix=SANITIZED
#include "harness.h"

void there_and_back(int rows, int n, const float *x, float *y) {
  // CHECK: :[[@LINE+2]]:{{.*}} private scratch row
  // SANITIZED: :[[@LINE+1]]:{{.*}} lives on the stack for a single iteration
  for (int i = 0; i < rows; i++) {
    float work[100], state = 0;
    for (int j = 0; j < n; j++) work[j] = state = state / 2 + x[i * n + j];
    for (int j = n - 1; j >= 0; j--) y[i * n + j] = state = state / 2 + work[j];
  }
}

void of_variable_length(int rows, int n, const float *x, float *y) {
  // CHECK: :[[@LINE+2]]:{{.*}} private scratch row
  // SANITIZED: :[[@LINE+1]]:{{.*}} an array of variable length
  for (int i = 0; i < rows; i++) {
    float work[n + 1], state = 0;
    for (int j = 0; j < n; j++) work[j] = state = state / 2 + x[i * n + j];
    for (int j = n - 1; j >= 0; j--) y[i * n + j] = state = state / 2 + work[j];
  }
}

void copied_in(int rows, int n, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} private scratch row
  for (int i = 0; i < rows; i++) {
    float work[n + 1], state = 0;
    __builtin_memcpy(work, x + i * n, n * sizeof *work);
    for (int j = 0; j < n; j++)
      if (work[j] > 0) work[j] = state = state / 2 + work[j];
    for (int j = n - 1; j >= 0; j--) y[i * n + j] = state = state / 2 + work[j];
  }
}

void filled_in_part(int rows, int n, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} lives on the stack for a single iteration
  for (int i = 0; i < rows; i++) {
    float work[n + 1], state = 0;
    for (int j = 0; j < n; j++)
      if (x[i * n + j] > 0) work[j] = state = state / 2 + x[i * n + j];
    for (int j = n - 1; j >= 0; j--)
      if (x[i * n + j] > 0) y[i * n + j] = state = state / 2 + work[j];
  }
}

void tiled(int units, int n, const float *x, const float *weights, float *y) {
  const int tile = 4;
  // CHECK: :[[@LINE+1]]:{{.*}} {{outer loop vectorized|unrolled and jammed}}
  for (int unit = 0; unit < units; unit++) {
    float sums[tile];
    for (int r = 0; r < tile; r++) sums[r] = 0;
    for (int j = 0; j < n; j++)
      for (int r = 0; r < tile; r++) sums[r] += x[r * n + j] * weights[unit * n + j];
    for (int r = 0; r < tile; r++) y[r * units + unit] = sums[r];
  }
}

TRIAL {
  int rows = between(0, 20), columns = n % 101;
  there_and_back(rows, columns, ARRAY(float, rows * columns), ARRAY(float, rows * columns));
  of_variable_length(rows, n, ARRAY(float, rows * n), ARRAY(float, rows * n));
  copied_in(rows, n, ARRAY(float, rows * n), ARRAY(float, rows * n));
  filled_in_part(rows, n, ARRAY(float, rows * n), ARRAY(float, rows * n));
  tiled(rows, n, ARRAY(float, 4 * n), ARRAY(float, rows * n), ARRAY(float, 4 * rows));
}
