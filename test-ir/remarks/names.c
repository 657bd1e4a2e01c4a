// A remark uses the source's names or none, and states the real obstacle.
// RUN: %remarks %avx2 %s 2>&1 | FileCheck %s --implicit-check-not=llvm.
void use(int *);

void through_a_pointer(long count, const int *x, int *y, int (*f)(int)) {
  int held = 0;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: it calls a function through a pointer (line [[@LINE+2]])
  for (long i = 0; i < count; i++) {
    int n = f(held);
    y[i] = held = x[i] ? n : held;
  }
}

void moves(long n, const int *x, char *to, const char *from) {
  int held = 0;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: it has a copy between blocks of memory that may overlap
  for (long i = 0; i < n; i++) __builtin_memmove(to, from, held = x[i] ? x[i] : held);
}

void has_an_array_of_variable_length(long n, const int *x) {
  int held = 1;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: it has an array of variable length on the stack
  for (long i = 0; i < n; i++) {
    int row[held = x[i] ? x[i] : held];
    use(row);
  }
}

void has_assembly(long n, const int *x, int *y) {
  int held = 0;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: it has inline assembly
  for (long i = 0; i < n; i++) {
    y[i] = held = x[i] ? x[i] : held;
    __asm__ volatile("pause");
  }
}

void squares(long n, const int *x, int *y) {
  int held = 0;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: an address in `y` is not a linear function of the loop indexes
  for (long i = 0; i < n; i++) y[i * i] = held = x[i] ? x[i] : held;
}

int lookup(int);

__attribute__((target_clones("avx2", "default"))) int weight(int value) { return lookup(value); }

void calls_a_clone(long n, const int *x, int *y) {
  int held = 0;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: it calls `weight`
  for (long i = 0; i < n; i++) y[i] = held = x[i] ? weight(held) : held;
}

void has_a_copy(long n, const int *restrict x, int *restrict y) {
  int last = 0;
  // CHECK: :[[@LINE+1]]:3: remark: vectorized{{.*}}conditional scalar `last`
  for (long i = 0; i < n; i++) {
    int old = last;
    if (x[i] > 0) last = x[i];
    y[i] = last - old;
  }
}

float step(float);

#define FILL_AND_WALK \
  for (int i = 0; i < n; i++) y[i] = last = x[i] > 0 ? x[i] : last; \
  for (int i = 0; i < n; i++) \
    for (int j = 0; j < i; j++) last = step(last);

// The first loop is no special case of the nest, although the two share a location.
float expands_two_loops(int n, const float *x, float *restrict y) {
  float last = 0;
  // CHECK: :[[@LINE+1]]:3: remark: vectorized
  FILL_AND_WALK
  return last;
}

void has_a_derived_variable(long n, const int *x, int *y) {
  int last = 0;
  // CHECK: :[[@LINE+1]]:3: remark: vectorized{{.*}}conditional scalar `last`
  for (long i = 0; i < n; i++) {
    int next = x[i] - last;
    if (x[i] > 0) last = x[i];
    next = last + 1;
    next = next * 2;
    y[i] = last;
  }
}
