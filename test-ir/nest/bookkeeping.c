// Integer nests that walk lists are common in large programs, and too short to pay for their code.
// RUN: %remarks %avx2 %s 2>&1 | FileCheck %s
// RUN: env LANEJAM=force %remarks %avx2 %s 2>&1 | FileCheck %s --check-prefix=FORCED
struct Link {
  const struct Link *next;
  int weight;
};

struct Table {
  const struct Link *const *chains;
  int count;
};

void weighs_chains(const struct Table *table, int *restrict totals) {
  // CHECK: :[[@LINE+2]]:3: remark: left as it is: in such a place it mostly runs too few iterations
  // FORCED: :[[@LINE+1]]:3: remark: {{.*}} inner loop runs until all have left it
  for (int i = 0; i < table->count; i++) {
    int total = 0;
    const struct Link *link = table->chains[i];
    do total += link->weight;
    while ((link = link->next));
    totals[i] = total;
  }
}

struct Segment {
  long entries, deleted, others[5];
};

struct Levels {
  int count;
  struct {
    int count;
    const struct Segment *segments;
  } all[];
};

void counts_live_entries(const struct Levels *levels, long *restrict totals) {
  int count = levels->all[0].count;
  // CHECK: :[[@LINE+2]]:3: remark: left as it is: in such a place it mostly runs too few iterations
  // FORCED: :[[@LINE+1]]:3: remark: unrolled and jammed
  for (int i = 0; i < count; i++) {
    long total = 0;
    for (int j = 0; j < levels->all[i].count; j++)
      total += levels->all[i].segments[j].entries - levels->all[i].segments[j].deleted;
    totals[i] = total;
  }
}
