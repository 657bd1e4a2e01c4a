; The first lane of a masked load may lie outside the array, so its address cannot be `inbounds`.
; RUN: %opt -passes='lanejam<force;width=8>' -S %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: define {{.*}} @late_start.lanejam(
; CHECK-NOT: inbounds
; CHECK: [[LOADED:%[^ ]+]] = call <8 x i32> @llvm.masked.load
; CHECK-NEXT: freeze <8 x i32> [[LOADED]]
; CHECK-NOT: inbounds
define void @late_start(i64 %n, ptr noalias %x, ptr noalias %source) "target-cpu"="x86-64-v3" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %held = phi i32 [ 0, %entry ], [ %new, %latch ]
  %cell = getelementptr inbounds i32, ptr %x, i64 %i
  %v = load i32, ptr %cell
  %wanted = icmp sgt i32 %v, 0
  br i1 %wanted, label %define, label %latch
define:
  %earlier = add nsw i64 %i, -5
  %from = getelementptr inbounds i32, ptr %source, i64 %earlier
  %fresh = load i32, ptr %from
  br label %latch
latch:
  %new = phi i32 [ %fresh, %define ], [ %held, %loop ]
  store i32 %new, ptr %cell
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
