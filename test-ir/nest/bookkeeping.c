// Integer nests that walk lists are common in large programs, and too short to pay for a probe's code.
// RUN: %remarks %avx2 %s 2>&1 | FileCheck %s
// RUN: env LANEJAM=force %remarks %avx2 %s 2>&1 | FileCheck %s --check-prefix=FORCED
struct Index {
  struct Index *next;
  int page;
};

struct Program {
  int *pages, count;
};

int opens_an_index(const struct Program *program, const struct Index *indexes) {
  // CHECK: :[[@LINE+2]]:3: remark: left as it is: in such a place it mostly runs too few iterations
  // FORCED: :[[@LINE+1]]:3: remark: {{.*}} checked in strips
  for (int i = 0; i < program->count; i++)
    for (const struct Index *index = indexes; index; index = index->next)
      if (index->page == program->pages[i]) return 1;
  return 0;
}
