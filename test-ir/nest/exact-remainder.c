// Of 101 rows jammed by 4, exactly one is left. Were a row repeated or dropped, the counts would be off.
// REQUIRES: avx2
// RUN: env LANEJAM='force;jam=4' clang -O2 %avx2 %load %s -o %t 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %t | FileCheck %s
#include <stdio.h>

enum { ROWS = 101, COLUMNS = 83 };
int visits[ROWS + 3][COLUMNS], totals[COLUMNS];

__attribute__((noinline)) void visit(long n) {
  // REMARK: :[[@LINE+1]]:{{.*}} unrolled and jammed by 4
  for (long j = 0; j < ROWS; j++)
    for (long i = 0; i < n; i++) totals[i] += ++visits[j][i];
}

// CHECK-COUNT-83: total 101, last rows 1 1 0
__attribute__((optnone, noinline)) int main(int count, char **words) {
  visit(COLUMNS - 1 + count);
  for (int i = 0; i < COLUMNS; i++)
    printf("total %d, last rows %d %d %d\n", totals[i], visits[99][i], visits[100][i], visits[101][i]);
}
