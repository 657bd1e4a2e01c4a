; Operations under a branch run in every lane, so they must neither make poison nor trap.
; RUN: %opt -passes='lanejam<force;width=8>' -S %s | FileCheck %s \
; RUN:   --implicit-check-not='{{(nsw|nuw|exact|disjoint|nneg|samesign|nnan|ninf) <}}'
target triple = "x86_64-unknown-linux-gnu"

; Memory may hold poison that the source never branches on, so what is loaded is frozen before it reaches a mask.
; CHECK: [[LOADED:%[^ ]+]] = load <8 x i32>
; CHECK-NEXT: [[FROZEN:%[^ ]+]] = freeze <8 x i32> [[LOADED]]
; CHECK-NOT: [[LOADED]]{{(,|$)}}
; CHECK-DAG: add <8 x i32>
; CHECK-DAG: shl <8 x i32>
; CHECK-DAG: ashr <8 x i32>
; CHECK-DAG: or <8 x i32>
; CHECK-DAG: [[DIVISOR:%[^ ]+]] = select <4 x i1> {{.*}}, <4 x i32> splat (i32 1), <4 x i32>
; CHECK-DAG: sitofp <4 x i32> [[DIVISOR]]
define void @guarded(i64 %n, ptr noalias %x, ptr noalias %y) "target-cpu"="x86-64-v3" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %held = phi i32 [ 0, %entry ], [ %new, %latch ]
  %from = getelementptr inbounds i32, ptr %x, i64 %i
  %v = load i32, ptr %from
  %less = add i32 %v, -1
  %small = icmp ult i32 %less, 1000
  br i1 %small, label %define, label %latch
define:
  %sum = add nuw nsw i32 %v, 2147482000
  %doubled = shl nuw i32 %sum, 1
  %halved = ashr exact i32 %doubled, 1
  %marked = or disjoint i32 %v, 4096
  %ratio = sdiv i32 %halved, %v
  %fresh = xor i32 %ratio, %marked
  br label %latch
latch:
  %new = phi i32 [ %fresh, %define ], [ %held, %loop ]
  %to = getelementptr inbounds i32, ptr %y, i64 %i
  store i32 %new, ptr %to
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
