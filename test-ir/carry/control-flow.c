// Several definitions of a scalar, under every kind of branch.
// REQUIRES: avx2
// RUN: env LANEJAM='force;width=8' %compare %avx2 %s | FileCheck %s
// RUN: env LANEJAM='force;width=16' %compare %avx512 %s | FileCheck %s
#include "harness.h"

void else_if(int n, const int *x, int *y) {
  int held = 1;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`, propagated
  for (int i = 0; i < n; i++) {
    if (x[i] > 50) held = x[i] * 3;
    else if (x[i] < -20) held = i;
    else if (x[i] == 7) held = 0;
    y[i] = held;
  }
}

void with_switch(int n, const int *code, const float *x, float *y) {
  float held = 1;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`, propagated
  for (int i = 0; i < n; i++) {
    switch (code[i] & 7) {
    case 1: held = x[i]; break;
    case 2:
    case 5: held = -x[i]; break;
    case 6: held = 0.5f; break;
    }
    y[i] = held;
  }
}

void nested(int n, const int *a, const int *b, int *y) {
  int outer = 1, inner = 2;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar{{.*}}; conditional scalar
  for (int i = 0; i < n; i++) {
    if (a[i]) {
      outer = a[i];
      if (b[i] > 0) inner = outer + b[i];
    }
    y[i] = outer ^ inner;
  }
}

void between_definitions(int n, const int *restrict x, int *restrict y, int *restrict z) {
  int held = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`, propagated
  for (int i = 0; i < n; i++) {
    if (x[i] > 30) held = x[i];
    y[i] = held;
    if (x[i] & 1) held = i;
    z[i] = held;
  }
}

// `source` and `y` are only half as long as the loop.
long masked_accesses(int n, int half, const int *x, const int *source, int *y) {
  int held = 0;
  long sum = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} conditional scalar `held`, propagated
  for (int i = 0; i < n; i++) {
    if (x[i] > 0 && i < half) held = source[i];
    if (x[i] < 0 && i < half) y[i] = held;
    sum += held;
  }
  return sum;
}

TRIAL {
  else_if(n, ARRAY(int, n), ARRAY(int, n));
  with_switch(n, ARRAY(int, n), ARRAY(float, n), ARRAY(float, n));
  nested(n, ARRAY(int, n), ARRAY(int, n), ARRAY(int, n));
  between_definitions(n, ARRAY(int, n), ARRAY(int, n), ARRAY(int, n));
  OBSERVE(masked_accesses(n, n / 2, ARRAY(int, n), ARRAY(int, n / 2), ARRAY(int, n / 2)));
}
