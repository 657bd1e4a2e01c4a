//! The solver of inequalities, against a search of every point in a box.

use std::cell::Cell;

use itertools::iproduct;
use lanejam_plan::Budget;
use lanejam_plan::analysis::inequalities::is_contradictory;
use lanejam_plan::analysis::poly::Poly;
use lanejam_plan::ir::graph::Value;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::dice::for_all;
use crate::poly::{at, polys};

const SIDE: i128 = 4;

fn may_hold(system: &[Poly]) -> bool {
    !is_contradictory(&Budget::default(), system)
}

/// Whether the solver thinks that the system may hold within the box, and whether it does.
fn verdicts(mut system: Vec<Poly>) -> (bool, bool) {
    let mut points = iproduct!(-SIDE..=SIDE, -SIDE..=SIDE, -SIDE..=SIDE);
    let holds = points.any(|point| system.iter().all(|poly| at(poly, &<[i128; 3]>::from(point)) >= 0));
    system.extend(iproduct!(0..3, [1, -1]).map(|(atom, sign)| &(&Poly::from(Value(atom)) * sign) + SIDE));
    (may_hold(&system), holds)
}

#[test]
fn no_solvable_system_is_disproved_and_nearly_all_others_are() {
    let unsolvable = Cell::new(0);
    let disproved = Cell::new(0);
    for_all(4000, vec((polys(1, -5..=5i128), -12..4i128), 1..6), |rows| {
        let (may_hold, holds) = verdicts(rows.iter().map(|(poly, constant)| poly + *constant).collect());
        prop_assert!(may_hold || !holds);
        unsolvable.set(unsolvable.get() + u32::from(!holds));
        disproved.set(disproved.get() + u32::from(!may_hold));
        Ok(())
    });
    assert!(
        disproved.get() > 1000 && disproved.get() * 100 >= unsolvable.get() * 95,
        "{disproved:?} of {unsolvable:?}"
    );
}

#[test]
fn products_and_huge_coefficients_never_disprove_a_solvable_system() {
    let coefficients = (-5..=5i128, 0..100u32, -1..=1i128).prop_map(|(small, shift, nudge)| (small << shift) + nudge);
    for_all(4000, vec(polys(2, coefficients), 1..6), |system| {
        let (may_hold, holds) = verdicts(system);
        prop_assert!(may_hold || !holds);
        Ok(())
    });
}

#[test]
fn a_multiple_of_the_step_is_found_exactly_when_one_lies_between_the_bounds() {
    for (step, low, length) in iproduct!(1..=8, -12..=12, -1..=8) {
        let multiple = &Poly::from(Value(0)) * step;
        let found = may_hold(&[&multiple - low, &-&multiple + (low + length)]);
        assert_eq!(found, (low..=low + length).any(|n| n % step == 0), "{step} in {low} + {length}");
    }
}

#[test]
fn a_system_that_only_just_holds_at_some_point_is_not_disproved() {
    for_all(4000, (vec((polys(1, -9..=9i128), 0..2i128), 2..8), vec(-50..50i128, 3)), |(rows, point)| {
        let system: Vec<_> = rows.iter().map(|(poly, slack)| poly + (slack - at(poly, &point))).collect();
        prop_assert!(may_hold(&system));
        Ok(())
    });
}

#[test]
fn nothing_is_proved_once_the_budget_is_spent() {
    let budget = Budget::default();
    let system = [Poly::from(-1)];
    assert!(is_contradictory(&budget, &system));
    assert!(budget.spend(u64::MAX).is_err());
    assert!(!is_contradictory(&budget, &system));
}
