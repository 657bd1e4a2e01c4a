// flags: -O2 -march=x86-64-v3
// flags: -O2
// The last row of a triangle is empty. A quotient that is fixed in a wavefront's main loop must not run above it.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

enum { N = 64 };
float mass[N], latest[N], weight[N], force[N];

// Each copy's store is forwarded to the next.
__attribute__((noinline)) void forwarded(long n) {
  for (long i = 0; i < n; i++) {
    float sum = 0, own = weight[i];
    for (long j = i + 1; j < n; j++) {
      float f = mass[j] * fmaxf(1 / latest[j], 3);
      latest[j] = own;
      sum += f;
      force[j] -= f;
    }
    force[i] += sum;
  }
}

// The stride is assumed to be one.
__attribute__((noinline)) void strided(long n, long inc, const float *restrict x) {
  for (long i = 0; i < n; i++) {
    float sum = 0, own = weight[i];
    weight[i] = 0;
    for (long j = i + 1; j < n; j++) {
      float f = x[j * inc] * (1 / (inc == 1 ? own : x[j * inc]));
      sum += f;
      force[j] -= f;
    }
    force[i] += sum;
  }
}

static void prepare(long first_zero) {
  for (int i = 0; i < N; i++) mass[i] = latest[i] = 1, weight[i] = i < first_zero;
  feclearexcept(FE_ALL_EXCEPT);
}

int main(void) {
  volatile long n = 60, inc = 1;
  prepare(n - 2);
  forwarded(n);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO));
  prepare(n - 1);
  strided(n, inc, mass);
  printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO));
}
