; The smallest loop that the pass transforms: a forward fill in place.
target triple = "x86_64-unknown-linux-gnu"

define void @fill(i64 %n, ptr %x) "target-cpu"="x86-64-v3" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %held = phi i32 [ 0, %entry ], [ %new, %loop ]
  %cell = getelementptr inbounds i32, ptr %x, i64 %i
  %v = load i32, ptr %cell
  %gap = icmp eq i32 %v, 0
  %new = select i1 %gap, i32 %held, i32 %v
  store i32 %new, ptr %cell
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
