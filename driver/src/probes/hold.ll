target triple = "x86_64-unknown-linux-gnu"

define void @hold(i64 %n, ptr noalias %x, ptr noalias %y) "target-cpu"="x86-64-v3" {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %last = phi i32 [ 0, %entry ], [ %held, %loop ]
  %from = getelementptr inbounds i32, ptr %x, i64 %i
  %value = load i32, ptr %from
  %positive = icmp sgt i32 %value, 0
  %held = select i1 %positive, i32 %value, i32 %last
  %to = getelementptr inbounds i32, ptr %y, i64 %i
  store i32 %held, ptr %to
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
