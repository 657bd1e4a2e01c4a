// An entry counts under the reason for which it ran as it did. Each line of the file is one loop's counts: vector, too
// short, failed a guard, lost the race.
// REQUIRES: avx2
// RUN: rm -f %t.counts && env LANEJAM='count=%t.counts;no-race' clang -O2 %load %s -o %t && %t
// RUN: od -v -An -tu8 -w64 %t.counts | FileCheck %s --check-prefix=UNRACED
// RUN: rm -f %t.counts && env LANEJAM='count=%t.counts' clang -O2 %load %s -o %t && %t
// RUN: od -v -An -tu8 -w64 %t.counts | FileCheck %s --check-prefix=RACED

#include <sys/wait.h>
#include <unistd.h>

// The calls are too short for the AVX-512 plan, so the AVX2 plan takes them.
// UNRACED: {{^ +}}10000 0 0 0
// RACED: {{^ +[0-9]+}} 0 0 {{[0-9]+}}
__attribute__((noinline)) void trigger(char *restrict y, const float *restrict x, long n) {
  char state = 0;
  for (long i = 0; i < n; i++) {
    if (x[i] > 0.5f) state = 1;
    else if (x[i] < -0.5f) state = 0;
    y[i] = state;
  }
}

// The arrays always overlap, which is why the original wins the race.
// UNRACED-NEXT: {{^ +}}0 0 10000 0
// RACED-NEXT: {{^ +}}0 0 {{(10000|99[0-9][0-9])}} {{[0-9]+}}
__attribute__((noinline)) void fill(float *y, const float *x, long n) {
  float last = 0;
  for (long i = 0; i < n; i++) {
    if (x[i] > 0) last = x[i];
    y[i] = last;
  }
}

// A long loop waits in scalar code for its arrays to draw apart, which is no run of vector code either.
// UNRACED-NEXT: {{^ +}}0 0 100 0
// RACED-NEXT: {{^ +}}0 0 {{(100|9[0-9])}} {{[0-9]+}}
__attribute__((noinline)) int pack(int *y, const int *x, long n) {
  int kept = 0;
  for (long i = 0; i < n; i++)
    if (x[i] >= 0) y[kept++] = x[i];
  return kept;
}

// Only the last few iterations are too near the other array, so vector code has done the work.
// UNRACED-NEXT: {{^ +}}100 0 0 0
// RACED-NEXT: {{^ +[0-9]+}} 0 0 {{[0-9]+}} 0 0 0 0
__attribute__((noinline)) long expand(int *y, const int *x, const char *restrict is_wanted, long n) {
  long taken = 0;
  for (long i = 0; i < n; i++)
    if (is_wanted[i]) y[i] = x[taken++];
  return taken;
}

// Every entry ends in the scalar iterations that come first, which is why the original wins the race.
// UNRACED-NEXT: {{^ +}}0 10000 0 0
// RACED-NEXT: {{^ +}}0 10000 0 0
__attribute__((noinline)) long early(int *restrict y, const int *restrict x, long n) {
  long i = 0;
  for (; i < n && x[i] >= 0; i++) y[i] = x[i] * 3 + 1;
  return i;
}

// Wherever in a race of strips a long entry ends, it was not too short.
// UNRACED-NEXT: {{^ +}}512 0 0 0
// RACED-NEXT: {{^ +[0-9]+}} 0 0 {{[0-9]+}} 0 0 0 0
__attribute__((noinline)) long late(int *restrict y, const int *restrict x, long n) {
  long i = 0;
  for (; i < n && x[i] >= 0; i++) y[i] = x[i] * 5 + 1;
  return i;
}

// The vector code would load `*tables` ahead, which the source never does.
// UNRACED-NEXT: {{^ +}}0 0 100 0
// RACED-NEXT: {{^ +}}0 0 100 0
__attribute__((noinline)) void unseen(int *restrict y, const int *restrict x, int *const *tables, long n) {
  int last = 0;
  for (long i = 0; i < n; i++) {
    if (x[i] > 0) last = (*tables)[i];
    y[i] = last;
  }
}

// The plan assumes a stride of 1, and the site tests that before it looks at the race.
// UNRACED-NEXT: {{^ +}}0 0 10000 0
// RACED-NEXT: {{^ +}}0 0 10000 0
__attribute__((noinline)) void strided(int *restrict y, const int *restrict x, long stride, long n) {
  int last = 0;
  for (long i = 0; i < n; i++) y[i * stride] = last = x[i * stride] ? x[i * stride] : last;
}

// A bounds check leaves less than one wide step, so only the narrower steps of the remainder run.
// UNRACED-NEXT: {{^ +}}1 0 0 0
// RACED-NEXT: {{^ +}}1 0 0 0
__attribute__((noinline)) void cut_short(unsigned char *restrict bits, const char *x, long length, long n) {
  for (long i = 0; i < n; i++) {
    if (i >= length) _exit(0);
    bits[i >> 3] |= (x[i] > 0) << (i & 7);
  }
}

int zeros[100000], three[1000] = {0, 0, -1};
char wanted[100000];
int numbers[200000];
float x[1001];
char states[48];
volatile long few = 48, many = 1000;

int main(void) {
  for (int call = 0; call < 10000; call++) {
    trigger(states, x, few);
    fill(x + 1, x, many);
    early(numbers, three, many);
    strided(numbers, zeros, few, many);
  }
  for (int call = 0; call < 100; call++) pack(numbers + 1, numbers, 100 * many);
  for (int i = 99800; i < 100000; i++) wanted[i] = 1;
  for (int call = 0; call < 100; call++) expand(numbers, numbers + 99799, wanted, 100 * many);
  for (int call = 0; call < 100; call++) unseen(numbers, zeros, 0, 100 * many);
  // Each process starts a race of its own.
  for (int call = 0; call < 512; call++) {
    if (fork() == 0) {
      zeros[20000 + 16 * call] = -1;
      late(numbers, zeros, 100 * many);
      _exit(0);
    }
    wait(0);
  }
  cut_short((unsigned char *)states, wanted, few - 18, many);
}
