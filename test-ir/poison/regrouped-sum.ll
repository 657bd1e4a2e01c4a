; A scan adds in another order, in which partial sums may wrap although the source's never do.
; RUN: %opt -passes='lanejam<force;width=8>' -S %s | FileCheck %s --implicit-check-not='{{(nsw|nuw) <}}'
; CHECK-COUNT-3: add <8 x i32>
target triple = "x86_64-unknown-linux-gnu"

define void @prefix(i64 %n, ptr %x) "target-cpu"="x86-64-v3" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %new, %loop ]
  %cell = getelementptr inbounds i32, ptr %x, i64 %i
  %v = load i32, ptr %cell
  %new = add nsw i32 %sum, %v
  store i32 %new, ptr %cell
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
