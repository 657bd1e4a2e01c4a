// Each function is refused with some advice. With FOLLOWED it is as that advice says, and is transformed.
// RUN: %remarks %avx2 %s 2>&1 | FileCheck %s
// RUN: rm -f %t && env LANEJAM_RECORDS=%t %remarks %avx2 -DFOLLOWED %s
// RUN: grep '"outcome":"transformed"' %t | FileCheck %s --check-prefix=FOLLOWED
#ifdef FOLLOWED
#define BEFORE(...)
#define AFTER(...) __VA_ARGS__
#else
#define BEFORE(...) __VA_ARGS__
#define AFTER(...)
#endif

int opaque(int);

// CHECK: :[[@LINE+4]]:3: {{.*}} it calls `opaque`, {{.*}}; move the call out of the loop
// FOLLOWED: "function":"call"
void call(long n, const int *x, int *y) {
  int held = 0;
  for (long i = 0; i < n; i++) y[i] = BEFORE(opaque)(held = x[i] ? x[i] : held);
  AFTER(for (long i = 0; i < n; i++) y[i] = opaque(y[i]);)
}

// CHECK: :[[@LINE+4]]:3: {{.*}} it has a volatile or atomic access; move that operation into a loop of its own
// FOLLOWED: "function":"operation"
void operation(long n, const int *x, int *y, volatile int *port) {
  int held = 0;
  for (long i = 0; i < n; i++) BEFORE(*port =) y[i] = held = x[i] ? x[i] : held;
  AFTER(for (long i = 0; i < n; i++) *port = y[i];)
}

// CHECK: :[[@LINE+4]]:3: {{.*}} the store to `bins` {{.*}}; compute the values in one loop and scatter them in another
// FOLLOWED: "function":"scatter"
void scatter(long n, const int *x, int *y, int *bins) {
  int held = 0;
  for (long i = 0; i < n; i++) BEFORE(bins[held = x[i] ? x[i] : held] = i) AFTER(y[i] = held = x[i] ? x[i] : held);
  AFTER(for (long i = 0; i < n; i++) bins[y[i]] = i;)
}

// CHECK: :[[@LINE+4]]:3: {{.*}} which part of `table` is used depends on the data{{.*}} a `restrict` one
// FOLLOWED: "function":"overlap"
void overlap(long n, const float *x, const long *at, const float *AFTER(restrict) table, float *AFTER(restrict) y) {
  long kept = 0;
  for (long i = 0; i < n; i++)
    if (x[i] > table[at[i]]) y[kept++] = x[i];
}

struct Bytes {
  long count;
  unsigned char *data;
};

// CHECK: :[[@LINE+5]]:3: {{.*}} is read from `from` again in every iteration; copy such values into local variables
// FOLLOWED: "function":"reread"
void reread(struct Bytes *from, struct Bytes *to) {
  long kept = 0;
  AFTER(struct Bytes from_copy = *from, to_copy = *to; from = &from_copy; to = &to_copy;)
  for (long i = 0; i < from->count; i++)
    if (from->data[i] > ' ') to->data[kept++] = from->data[i];
}

// CHECK: :[[@LINE+4]]:3: {{.*}} `b` cannot be read ahead {{.*}}; read the array in order, on every iteration, above the exit
// FOLLOWED: "function":"read_ahead"
long read_ahead(long n, const int *a, const int *b) {
  long i = 0;
  for (; i < n; i++)
    if (BEFORE(a[i] > 0 && b[i] == 7) AFTER((a[i] > 0) & (b[i] == 7))) break;
  return i;
}

// CHECK: :[[@LINE+4]]:3: {{.*}}; give each loop bounds that are fixed, or linear in the outer indexes
// FOLLOWED: "function":"bounds"
void bounds(long m, long n, const float *restrict a, float *restrict y) {
  float sum = 0;
  for (long i = 0; i < m BEFORE(&& sum < 9); i++) {
    sum = 0;
    for (long j = 0; j < n; j++) sum += a[j * m + i];
    y[i] = sum;
  }
}

// CHECK: :[[@LINE+4]]:3: {{.*}} the limit is 2; ask for a factor within the limit
// FOLLOWED: "function":"factor"
void factor(long m, float (*a)[500]) {
  BEFORE(_Pragma("unroll_and_jam(4)")) AFTER(_Pragma("unroll_and_jam(2)"))
  for (long i = 2; i < m; i++)
    for (long j = 0; j < 400; j++) a[i][j] = a[i - 2][j + 90] + 1;
}

// CHECK: :[[@LINE+5]]:3: {{.*}} it has more than {{.*}}; split the loop into smaller ones
// FOLLOWED: "function":"large"
#define TIMES_8(code) code code code code code code code code
void large(long n, const int *x, int *y, unsigned *z) {
  int held = 0;
  for (long i = 0; i < n; i++) {
    y[i] = held = x[i] ? x[i] : held;
  AFTER(} for (long i = 0; i < n; i++) {)
    unsigned mixed = x[i];
    TIMES_8(TIMES_8(TIMES_8(mixed = (mixed ^ mixed >> 7) * mixed + 1;)))
    z[i] = mixed;
  }
}

__attribute__((const)) int number_of(const int *);

// CHECK: :[[@LINE+4]]:3: {{.*}} it calls `number_of`, {{.*}}; make the calls in a loop of their own
// FOLLOWED: "function":"scalar_call"
void scalar_call(long n, const int *x, int *y) {
  int held = 0;
  for (long i = 0; i < n; i++) y[i] = (held = x[i] ? x[i] : held) BEFORE(+ number_of(x + i));
  AFTER(for (long i = 0; i < n; i++) y[i] += number_of(x + i);)
}

// CHECK: :[[@LINE+5]]:3: {{.*}} `steps` lives on the stack for a single iteration; declare it before the loop
// FOLLOWED: "function":"local"
void local(long n, const int *x, int *y, int a, int b) {
  int held = 0;
  AFTER(int steps[4] = {a, b, a + b, a - b};)
  for (long i = 0; i < n; i++) {
    BEFORE(int steps[4] = {a, b, a + b, a - b};)
    y[i] = held = x[i] ? x[i] + steps[x[i] & 3] : held;
  }
}
