//! The size of a program counts what LLVM has to compile, and a large one has to gain more.

use lanejam_plan::Target;
use lanejam_plan::cost::code::{least_gain, size, surcharge};
use lanejam_plan::ir::builder::Builder;
use lanejam_plan::ir::op::Op;
use lanejam_plan::ir::program::Program;
use lanejam_plan::ir::types::Scalar::I64;

#[derive(Clone, Copy)]
enum Place {
    Straight,
    InBranch,
    InLoop,
}

/// Stores a pointer through itself so many times, and hands it through a variable before each.
fn stores(count: u32, place: Place) -> Program {
    let mut b = Builder::new(Target::AVX2, []);
    let pointer = b.node(Op::Input(0), I64, &[]);
    let variable = b.variable(pointer);
    let block = match place {
        Place::Straight => None,
        Place::InBranch => Some(b.open(false)),
        Place::InLoop => Some(b.open(true)),
    };
    for _ in 0..count {
        let address = b.get(variable);
        b.store(address, address, None);
    }
    if let Some(label) = block {
        b.close(label, 1000.0);
    }
    b.finish(0)
}

#[test]
fn a_store_counts_once_however_often_it_runs_and_a_variable_is_free() {
    for place in [Place::Straight, Place::InBranch, Place::InLoop] {
        assert_eq!(size(&stores(8, place)) - size(&stores(1, place)), 7.0);
    }
}

#[test]
fn a_loop_counts_for_more_than_a_branch() {
    let [straight, branch, lp] = [Place::Straight, Place::InBranch, Place::InLoop].map(|place| size(&stores(1, place)));
    assert!(straight < branch && branch + 10.0 < lp, "{straight}, {branch}, {lp}");
}

#[test]
fn a_small_program_need_only_break_even_and_a_larger_one_has_to_gain_more() {
    let gains = [1, 100, 1000, 3000].map(|count| least_gain(&stores(count, Place::InLoop)));
    assert_eq!(gains[..2], [1.0, 1.0]);
    assert!(1.0 < gains[2] && gains[2] < 2.0 && 2.0 < gains[3], "{gains:?}");
}

#[test]
fn twice_the_speed_is_always_worth_twice_the_code() {
    for size in (1..100).map(|hundreds| f64::from(100 * hundreds)) {
        assert!((surcharge(size)..2.0 * surcharge(size)).contains(&surcharge(2.0 * size)), "{size}");
    }
}
