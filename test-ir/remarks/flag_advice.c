// Advice to use a flag or an option works, and is not given where something else is in the way too.
// RUN: %remarks %avx2 %s 2>&1 | FileCheck %s
// RUN: %remarks %avx2 -ffp-contract=off %s 2>&1 | FileCheck %s --check-prefix=UNFUSED
// RUN: env LANEJAM=force %remarks %avx2 %s 2>&1 | FileCheck %s --check-prefix=FORCED

void rounding(long m, long n, const double *x, double *y) {
  // CHECK: :[[@LINE+2]]:3: {{.*}}; build with -ffp-contract=off
  // UNFUSED: :[[@LINE+1]]:3: remark: {{.*}}vectorized
  for (long i = 0; i < m; i++) {
    double level = -7.1;
    for (long j = 0; j < n; j++) level = level * 0.7 + x[j * m + i];
    y[i] = level;
  }
}

void rounding_of_a_serial_loop(long n, const double *x, double *y) {
  double level = -7.1;
  // CHECK: :[[@LINE+1]]:3: remark: left as it is: the loop is serial
  for (long i = 0; i < n; i++) y[i] = level = level * 0.7 + x[i];
}

struct Table {
  int *keys, count;
};

int search(const struct Table *table, int key) {
  // CHECK: :[[@LINE+2]]:3: {{.*}}; set LANEJAM=force
  // FORCED: :[[@LINE+1]]:3: remark: vectorized
  for (int i = 0; i < table->count; i++)
    if (table->keys[i] == key) return i;
  return -1;
}

int search_that_cannot_be_forced(const struct Table *table, const int *order, int key, int rounds) {
  int found = 0;
  for (int round = 0; round < rounds; round++)
    // CHECK: :[[@LINE+2]]:5: remark: left as it is: {{.*}} cannot be read ahead
    // FORCED: :[[@LINE+1]]:5: remark: left as it is: {{.*}} cannot be read ahead
    for (int i = 0; table->keys[order[i]] != key + round; i++) found += i ^ round;
  return found;
}
