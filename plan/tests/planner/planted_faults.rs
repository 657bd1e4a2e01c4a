//! The comparison can fail: each of these programs breaks one rule, and is caught for it.

use lanejam_plan::Target;
use lanejam_plan::ir::builder::Builder;
use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::op::{Binary, Op};
use lanejam_plan::ir::program::{LoadKind, Statement, Variable};
use lanejam_plan::ir::types::Scalar::{I32, I64};

use crate::sketch::Sketch;
use lanejam_plan::audit::compare::Mismatch;
use lanejam_plan::audit::interpreter::{Fault, PAGE};

/// Runs a program before `for (i = 0; i < 8; i++) a[2 * i]++`, where `a` has 17 elements and ends a page.
fn verdict(write: impl FnOnce(&mut Builder, Value)) -> Result<f64, Mismatch> {
    let mut s = Sketch::new(0);
    let array = s.machine.memory.place(I32, &[Some(40); 17], PAGE - 17 * 4);
    let (array, zero, end) = (s.pointer(array), s.int(0), s.int(8));
    let index = s.begin(zero, 1);
    let cell = s.element(array, index, 8);
    let old = s.load(I32, cell, None);
    let new = s.with(Binary::Add, old, 1);
    s.store(cell, new, None);

    let mut b = Builder::new(Target::AVX2, [I64.into()]);
    let array = b.node(Op::Input(0), I64, &[]);
    write(&mut b, array);
    s.end(end).compare(&b.finish(1))
}

/// Loads eight elements and keeps them alive.
fn load(b: &mut Builder, array: Value, first: i64, kind: LoadKind) -> Value {
    let (address, dump) = (b.offset_by(array, 4 * first), b.dump());
    let loaded = b.load(I32.lanes(8), address, kind, None);
    b.store(dump, loaded, None);
    loaded
}

fn fault(write: impl FnOnce(&mut Builder, Value)) -> Fault {
    match verdict(write) {
        Err(Mismatch::Fault(fault)) => fault,
        other => panic!("{other:?} is not a fault"),
    }
}

#[test]
fn a_load_may_cover_gaps_but_not_go_beyond_what_the_source_touches() {
    assert_eq!(verdict(|b, array| _ = load(b, array, 7, LoadKind::Plain)), Ok(0.0));
    assert!(matches!(fault(|b, array| _ = load(b, array, 8, LoadKind::Plain)), Fault::NewLoad(_)));
    assert!(matches!(fault(|b, array| _ = load(b, array, -1, LoadKind::Plain)), Fault::NewLoad(_)));
}

#[test]
fn a_load_within_a_page_may_leave_its_object_but_not_its_page() {
    assert_eq!(verdict(|b, array| _ = load(b, array, -8, LoadKind::WithinPage)), Ok(0.0));
    assert!(matches!(fault(|b, array| _ = load(b, array, 10, LoadKind::WithinPage)), Fault::NewPage(_)));
}

#[test]
fn storing_back_the_old_value_is_a_new_store() {
    let stores_back = |b: &mut Builder, array| {
        let old = load(b, array, 0, LoadKind::Plain);
        b.store(array, old, None);
    };
    assert!(matches!(fault(stores_back), Fault::NewStore(_)));
}

#[test]
fn poison_may_not_decide_a_branch_or_a_mask_until_it_is_frozen() {
    let poison = |b: &mut Builder, array| {
        let forties = load(b, array, 0, LoadKind::Plain);
        let shifted = b.binary(Binary::Shl, forties, forties);
        b.nonzero(shifted)
    };
    let branch_on = |b: &mut Builder, mask| {
        let condition = b.extract(mask, 0);
        let array = b.dump();
        b.when(condition, 0.5, |b| b.prefetch(array, 1));
    };
    let branches = |b: &mut Builder, array| {
        let mask = poison(b, array);
        branch_on(b, mask);
    };
    let masks = |b: &mut Builder, array| {
        let mask = poison(b, array);
        load(b, array, 0, LoadKind::Masked(mask));
    };
    let freezes = |b: &mut Builder, array| {
        let mask = poison(b, array);
        let frozen = b.freeze(mask);
        branch_on(b, frozen);
    };
    assert_eq!((fault(branches), fault(masks), verdict(freezes)), (Fault::Poison, Fault::Poison, Ok(0.0)));
}

#[test]
fn a_skipped_iteration_and_a_wrong_final_state_are_seen() {
    assert!(matches!(verdict(|b, _| b.set_int(Variable(0), 1)), Err(Mismatch::Memory(_))));
    assert!(matches!(verdict(|b, _| b.push(Statement::Finish)), Err(Mismatch::End { .. })));
}
