// Arrays of small records, which are loaded and stored as whole vectors.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=16' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=32' %compare %avx512 -O3 %s | FileCheck %s
#include "harness.h"

typedef struct { uint8_t r, g, b; } Pixel;
typedef struct { uint16_t r, g, b; } DeepPixel;

#define DARKEN(name, Type)                                                                                             \
  static Type name##_one(Type pixel) { return (Type){pixel.b / 2, pixel.g + pixel.r, pixel.r}; }                       \
  void name(int n, const Type *in, Type *out) {                                                                        \
    for (int i = 0; i < n; i++) out[i] = name##_one(in[i]);                                                            \
  }

// CHECK: :[[@LINE+1]]:{{.*}} small records
DARKEN(darken, Pixel)
// CHECK: :[[@LINE+1]]:{{.*}} small records
DARKEN(darken_deep, DeepPixel)

#define TRACK(name, type, fields)                                                                                      \
  void name(int n, const type *in, type *out) {                                                                        \
    type held = 0;                                                                                                     \
    for (long i = 0; i < n; i++) {                                                                                     \
      if (in[fields * i] > 0) held = in[fields * i];                                                                   \
      type last = in[fields * i + fields - 1];                                                                         \
      for (int f = fields - 1; f >= 0; f--) out[fields * i + f] = held + last * f;                                     \
    }                                                                                                                  \
  }

// CHECK: :[[@LINE+1]]:{{.*}} conditional scalar
TRACK(pairs, double, 2)
// CHECK: :[[@LINE+1]]:{{.*}} conditional scalar
TRACK(points, float, 3)
// CHECK: :[[@LINE+1]]:{{.*}} conditional scalar
TRACK(quadruples, int, 4)

void grey_to_colour(int n, const uint8_t *grey, uint8_t *out, int step) {
  // CHECK: :[[@LINE+1]]:{{.*}} records at a variable step
  for (int i = 0; i < n; i++, out += step) out[0] = grey[i], out[1] = grey[i] / 2, out[2] = ~grey[i];
}

void weigh_rows(int n, int taps, const uint8_t *restrict in, const float *restrict weights, float *restrict out) {
  // CHECK: :[[@LINE+1]]:{{.*}} width
  for (long x = 0; x < n; x++) {
    float r = 0, g = 0, b = 0;
    for (long t = 0; t < taps; t++) {
      const uint8_t *pixel = in + 3 * (t * n + x);
      r += pixel[0] * weights[t], g += pixel[1] * weights[t], b += pixel[2] * weights[t];
    }
    out[3 * x] = r, out[3 * x + 1] = g, out[3 * x + 2] = b;
  }
}

long copy_until_black(long n, const Pixel *in, uint8_t *out) {
  long i = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} early exit
  for (; i < n; i++) {
    int sum = in[i].r + in[i].g + in[i].b;
    if (sum == 0) break;
    out[i] = sum;
  }
  return i;
}

void padded(int n, const uint8_t *grey, uint8_t *out, int step) {
  // CHECK: :[[@LINE+1]]:{{.*}} padded records
  for (int i = 0; i < n; i++, out += step) out[0] = grey[i], out[1] = grey[i] / 2, out[2] = ~grey[i], out[3] = 255;
}

void add_alpha(long n, const uint8_t *in, uint8_t *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} small records
  for (long i = 0; i < n; i++) __builtin_memcpy(out + 4 * i, in + 3 * i, 3), out[4 * i + 3] = 255;
}

void shown_pixels(int n, const int8_t *shows, const Pixel *in, uint8_t *out) {
  uint8_t held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar
  for (int i = 0; i < n; i++) out[i] = held = shows[i] > 0 ? in[i].r + in[i].b : held;
}

TRIAL {
  // The last pixel is black, and the count goes far beyond it.
  Pixel *row = (Pixel *)ARRAY(uint8_t, 3 * n + 3);
  row[n] = (Pixel){0, 0, 0};
  OBSERVE(copy_until_black(n + 100, row, ARRAY(uint8_t, n)));
  Pixel *pixels = (Pixel *)ARRAY(uint8_t, 3 * n + 3);
  darken(n, pixels, (Pixel *)ARRAY(uint8_t, 3 * n));
  darken(n, pixels, pixels + n % 2);
  darken_deep(n, (DeepPixel *)ARRAY(uint16_t, 3 * n), (DeepPixel *)ARRAY(uint16_t, 3 * n));
  pairs(n, ARRAY(double, 2 * n), ARRAY(double, 2 * n));
  points(n, ARRAY(float, 3 * n), ARRAY(float, 3 * n));
  quadruples(n, ARRAY(int, 4 * n), ARRAY(int, 4 * n));
  for (int step = 1; step <= 4; step++) grey_to_colour(n, ARRAY(uint8_t, n), ARRAY(uint8_t, step * n + 2), step);
  weigh_rows(n, 5, ARRAY(uint8_t, 15 * n), ARRAY(float, 5), ARRAY(float, 3 * n));
  for (int step = 0; step <= 5; step++) padded(n, ARRAY(uint8_t, n), ARRAY(uint8_t, step * n + 4), step);
  add_alpha(n, ARRAY(uint8_t, 3 * n), ARRAY(uint8_t, 4 * n));
  // The pixels after the last that shows do not exist.
  int8_t *shows = ARRAY(int8_t, n);
  int existing = between(0, n);
  for (int i = existing; i < n; i++) shows[i] = 0;
  shown_pixels(n, shows, (Pixel *)ARRAY(uint8_t, 3 * existing), ARRAY(uint8_t, n));
}
