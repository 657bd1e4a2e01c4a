// Inner loops that each lane leaves in an iteration of its own.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

__attribute__((noinline)) void escape(int n, int limit, const float *c, int *steps) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} inner loop runs until all have left it
  for (int i = 0; i < n; i++) {
    float z = c[i] / 16;
    int step = 0;
    for (; step < limit; step++) {
      if (z * z > 4) break;
      z = z * z + c[i] / 8;
    }
    steps[i] = step;
  }
}

// The table ends at a page that cannot be read, which a lane that is through must not reach.
__attribute__((noinline)) void search(int n, const float *keys, int size, const float *table, int *place) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} inner loop runs until all have left it
  for (int i = 0; i < n; i++) {
    int low = 0, high = size, found = -1;
    while (low < high) {
      int middle = (low + high) / 2;
      if (table[middle] == keys[i]) {
        found = middle;
        break;
      }
      if (table[middle] < keys[i]) low = middle + 1;
      else high = middle;
    }
    place[i] = found < 0 ? -low - 1 : found;
  }
}

// Some lanes do not enter the loop at all.
__attribute__((noinline)) void digits(int n, int *numbers) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} inner loop runs until all have left it
  for (int i = 0; i < n; i++) {
    int sum = 0;
    for (int rest = numbers[i]; rest > 0; rest /= 3) sum += rest % 3;
    numbers[i] = sum;
  }
}

TRIAL {
  escape(n, between(0, 20), ARRAY(float, n), ARRAY(int, n));
  int size = between(0, 20);
  float *table = ARRAY(float, size);
  for (int at = 0; at < size; at++) table[at] = 2 * at - size;
  search(n, ARRAY(float, n), size, table, ARRAY(int, n));
  digits(n, ARRAY(int, n));
}
