// Clamped, wrapped and tested indexes: the interior of a row runs in lanes, and its edges apart.
// REQUIRES: avx2
// RUN: env LANEJAM=force %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM=force %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

static int clamp(int index, int count) { return index < 0 ? 0 : index > count - 1 ? count - 1 : index; }

void clamped(int rows, int n, int radius, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} edges run apart
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = -radius; k <= radius; k++) sum += x[clamp(i + k, rows) * n + clamp(j + k, n)];
      y[i * n + j] = sum;
    }
}

void wrapped(int rows, int n, const uint8_t *x, uint8_t *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} edges run apart
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n; j++) y[i * n + j] = x[(i + 1) % rows * n + (j + n - 2) % n] ^ x[i * n + (j + 3) % n];
}

void tested(size_t n, size_t taps, const float *x, const float *weights, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} edges run apart
  for (size_t j = 0; j < n; j++) {
    float sum = 0;
    for (size_t k = 0; k < taps; k++)
      if (j + k - 2 < n) sum += x[j + k - 2] * weights[k];
    y[j] = sum;
  }
}

void reset_after_use(int rows, int n, int taps, float *sum, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} edges run apart
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n; j++) {
      for (int k = 0; k < taps; k++) *sum += x[i * n + clamp(j + k, n)];
      y[i * n + j] = *sum;
      *sum = 0;
    }
}

void strided(int n, int outputs, int stride, int taps, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} edges run apart
  for (int j = 0; j < outputs; j++) {
    float sum = 0;
    for (int k = 0; k < taps; k++) {
      int at = j * stride + k - 1;
      if (at >= 0 && at < n) sum += x[at];
    }
    y[j] = sum;
  }
}

void clipped_window(int rows, int n, int radius, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} edges run apart
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = j > radius ? j - radius : 0; k < (j + radius < n ? j + radius : n); k++) sum += x[i * n + k];
      y[i * n + j] = sum;
    }
}

__attribute__((noinline)) void paths_through(int n, int k, float **distance) {
  // CHECK: :[[@LINE+1]]:{{.*}} edges run apart
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float detour = distance[i][k] + distance[k][j];
      distance[i][j] = detour < distance[i][j] ? detour : distance[i][j];
    }
}

void shortest_paths(int n, int *distance) {
  // CHECK: :[[@LINE+1]]:{{.*}} edges run apart
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        int detour = (unsigned)distance[i * n + k] + distance[k * n + j];
        distance[i * n + j] = detour < distance[i * n + j] ? detour : distance[i * n + j];
      }
}

void some_rows(int first, int end, int rows, int n, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} inner loop vectorized
  for (int i = first; i < end; i++)
    for (int j = 0; j < n; j++) {
      int here = i * n + j;
      y[here] = x[i == 0 ? here : here - n] + x[i == rows - 1 ? here : here + n] + x[j == 0 ? here : here - 1];
    }
}

void decimated(int half, int n, int taps, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} edges run apart
  for (int i = 0; i < half; i++) {
    float sum = 0;
    for (int t = 0; t < taps; t++) sum = sum / 2 + x[(2 * i + t) % n];
    y[i] = sum;
  }
}

// The length need not be a power of two.
void masked(int n, int taps, const float *x, float *y) {
  // CHECK: :[[@LINE+1]]:{{.*}} edges run apart
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int t = 0; t < taps; t++) sum = sum / 2 + x[(i + t) & (n - 1)];
    y[i] = sum;
  }
}

TRIAL {
  int half = between(0, 5) ? n / 2 : 2 * n;
  decimated(half, n + 1, between(0, 7), ARRAY(float, n + 1), ARRAY(float, half));
  masked(n, between(0, 7), ARRAY(float, n), ARRAY(float, n));
  int rows = between(1, 5), radius = between(0, 3), taps = between(0, 7), order = n % 40;
  clamped(rows, n, radius, ARRAY(float, rows * n), ARRAY(float, rows * n));
  // The output follows the input directly, or overlaps its last element.
  float *both = ARRAY(float, 2 * rows * n + 1);
  clamped(rows, n, radius, both + 1, both + rows * n + between(0, 1));
  some_rows(between(0, 1), rows, rows, n, both + 1, both + rows * n + between(0, 1));
  // The loop goes past the border, and reads the first row of its output.
  some_rows(0, rows, 0, n, both + 1, both + rows * n + 1);
  wrapped(rows, n + 2, ARRAY(uint8_t, rows * (n + 2)), ARRAY(uint8_t, rows * (n + 2)));
  tested(n, taps, ARRAY(float, n), ARRAY(float, taps), ARRAY(float, n));
  reset_after_use(rows, n, taps, ARRAY(float, 1), ARRAY(float, rows * n), ARRAY(float, rows * n));
  int stride = between(-1, 3), outputs = n / 2 + between(0, 2);
  strided(n, outputs, stride, taps, ARRAY(float, n), ARRAY(float, outputs));
  clipped_window(rows, n, between(-1, 4), ARRAY(float, rows * n), ARRAY(float, rows * n));
  float *cells = ARRAY(float, order * order), *distance[40];
  for (int i = 0; i < order; i++) distance[i] = cells + i * order;
  paths_through(order, order / 2, distance);
  shortest_paths(order, ARRAY(int, order * order));
}
