// rustc runs the pass on iterator chains and indexed loops, and a failed bounds check panics at the same element.
// REQUIRES: avx2, rustc
// DEFINE: %{rustc} = env RUSTC_BOOTSTRAP=1 LANEJAM=force rustc --edition=2021 -O -Ccodegen-units=1 %s
// DEFINE: %{lanejam} = -Zllvm-plugins=%plugin -Cremark=lanejam -Cdebuginfo=1
// RUN: %{rustc} -o %t.stock && %t.stock > %t.expected
// RUN: %{rustc} %{lanejam} -Ctarget-cpu=x86-64-v3 -o %t.native 2>&1 | FileCheck %s
// RUN: %t.native | diff %t.expected -
// RUN: %{rustc} %{lanejam} -o %t.baseline 2>&1 | FileCheck %s --check-prefixes=CHECK,BASELINE
// RUN: %t.baseline | diff %t.expected -
// CHECK-DAG: vectorized {{.*}} conditional scalar
// CHECK-DAG: vectorized {{.*}} compress
// BASELINE-DAG: chosen at run time

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook};

#[inline(never)]
fn fill(x: &[i32], y: &mut [i32]) {
    let mut held = 0;
    for (to, &from) in y.iter_mut().zip(x) {
        if from > 0 {
            held = from;
        }
        *to = held;
    }
}

#[inline(never)]
fn keep_positive(x: &[i32], y: &mut [i32]) {
    let mut kept = 0;
    for i in 0..x.len() {
        if x[i] > 0 {
            y[kept] = x[i];
            kept += 1;
        }
    }
}

fn main() {
    set_hook(Box::new(|panic| println!("{panic}")));
    let x: Vec<i32> = (0..500).map(|i| i * i * 31 % 101 - 50).collect();
    for room in [0, 5, 100, 200, 500] {
        for each in [fill, keep_positive] {
            let mut y = vec![0; room];
            let finished = catch_unwind(AssertUnwindSafe(|| black_box(each)(&x, &mut y))).is_ok();
            println!("{finished} {y:?}");
        }
    }
}
