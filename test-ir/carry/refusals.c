// A refusal names its obstacle. A loop that LLVM vectorizes by itself gets no remark at all.
// RUN: %remarks %avx2 %s 2>&1 | FileCheck %s --implicit-check-not=remark:
int opaque(int);

void calls(int n, const int *x, int *y) {
  int held = 0;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: it calls `opaque`, {{.*}}; move the call out of the loop
  for (int i = 0; i < n; i++) y[i] = opaque(held = x[i] ? x[i] : held);
}

void recurrence(int n, const float *x, float *y) {
  float level = 0;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: the loop is serial: each value of `level` needs the one before it
  for (int i = 0; i < n; i++) y[i] = level = level * 0.9f + x[i];
}

void chases(int n, const int *links, int *y) {
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: the loop is serial: the next address comes from `links`
  for (int i = 0, at = 0; i < n; i++) y[i] = at = links[at];
}

void scatters(int n, const int *x, int *bins) {
  int held = 0;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: the store to `bins` goes to an address that depends on the data
  for (int i = 0; i < n; i++) bins[held = x[i] ? x[i] : held] = i;
}

void looks_up(int n, const int *x, const int *table, int *y) {
  int held = 0;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: the load from `table` has a data-dependent address
  for (int i = 0; i < n; i++) y[i] = table[held = x[i] ? x[i] : held];
}

void reads_recent_store(int n, int *x) {
  int held = 0;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: {{.*}} an access to `x` depends on a store a few iterations earlier
  for (int i = 0; i < n; i++) x[i + 3] = (held = x[i] ? x[i] : held) + 1;
}

void long_doubles(int n, const long double *x, long double *y) {
  long double held = 0;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: it has a value that is not a plain integer, float, double or pointer
  for (int i = 0; i < n; i++) y[i] = held = x[i] > 0 ? x[i] : held;
}

int ordinary(int n, const int *x, int *y) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += y[i] = x[i] * 3;
  return sum;
}

struct Table {
  int *keys, count;
};

int finds_key(const struct Table *table, int key) {
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: it may end on any iteration, and such loops mostly end within a few
  for (int i = 0; i < table->count; i++)
    if (table->keys[i] == key) return i;
  return -1;
}

struct Writer {
  char buffer[2048];
  long used;
};

long appends_a_name(struct Writer *writer, const char *name) {
  long at = writer->used;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: it may end on any iteration, and such loops mostly end within a few
  while (*name && at < 2048) writer->buffer[at++] = *name++;
  return at;
}
