//! Each way to write an update is taken for the cheapest kind of cycle that is right for it.

use itertools::{Itertools, iproduct};
use lanejam_plan::ir::graph::Value;
use lanejam_plan::ir::op::{Binary, Compare, Math};
use lanejam_plan::ir::types::Scalar::{self, F32, I32, I64};
use lanejam_plan::{Refusal, Target};

use crate::comparison::Case;
use crate::dice::Elements;
use crate::sketch::Sketch;

const TRIPS: u64 = 64;

/// What an update is made from: the state, two elements, and two conditions on other elements.
#[derive(Clone, Copy)]
struct Inputs {
    old: Value,
    x: Value,
    y: Value,
    p: Value,
    q: Value,
}

/// `body` returns the new state and what is stored.
fn case(scalar: Scalar, seed: u64, body: impl Fn(&mut Sketch, Inputs) -> [Value; 2]) -> Case {
    let mut s = Sketch::new(seed);
    let (zero, trips) = (s.int(0), s.input(I64, TRIPS));
    let index = s.begin(zero, 1);
    // Odd seeds give floats that are mostly ties between the two zeros, with some NaNs.
    let specials = [0.0, -0.0, 0.0, -0.0, 0.0, -0.0, 1.0, -1.0, if seed % 4 == 1 { f64::NAN } else { 0.0 }];
    let [x, y, p, q, out] = [scalar, scalar, I32, I32, scalar].map(|scalar| {
        let array = s.array_of(scalar, TRIPS, |dice| match seed % 2 {
            1 if scalar.is_float() => scalar.float_bits(specials[dice.below(9) as usize]),
            _ => dice.element(scalar),
        });
        let array = s.pointer(array);
        s.element(array, index, scalar.bytes())
    });
    let init = if scalar.is_float() { scalar.float_bits(specials[seed as usize % 9]) } else { seed };
    let init = s.input(scalar, init);
    let (old, [x, y]) = (s.carry(init), [x, y].map(|address| s.load(scalar, address, None)));
    let [p, q] = [p, q].map(|address| {
        let flag = s.load(I32, address, None);
        s.is_positive(flag)
    });
    let [new, stored] = body(&mut s, Inputs { old, x, y, p, q });
    s.set_next(old, new);
    s.store(out, stored, None);
    s.end(trips)
}

/// The notes on the loop's cycles, once its plan has been compared with it.
fn notes(scalar: Scalar, body: impl Fn(&mut Sketch, Inputs) -> [Value; 2]) -> String {
    let (mut words, mut most): (_, f64) = (String::new(), 0.0);
    for seed in 0..12 {
        let case = case(scalar, seed, &body);
        let plan = case.plan(Target::AVX2, "force;width=8").unwrap();
        most = most.max(case.compare(&plan.program).unwrap_or_else(|wrong| panic!("{wrong:x?} in {}", case.form)));
        words = plan.notes.iter().map(|note| format!("{}{}", note.kind, note.how)).join("; ");
    }
    assert!(most > 0.5 || words.starts_with("guessed"), "`{words}` hardly ran");
    words
}

fn kind(scalar: Scalar, update: impl Fn(&mut Sketch, Inputs) -> Value) -> String {
    let words = notes(scalar, |s, inputs| [update(s, inputs); 2]);
    words.split(',').next().expect("a split has a part").to_owned()
}

#[test]
fn every_comparison_and_order_of_arms_is_an_extreme() {
    use Compare::*;
    let tests = [(I32, SignedLess), (I32, UnsignedLess), (F32, FloatLess), (F32, FloatLessOrEqual)];
    for ((scalar, test), swaps, later_first, resets) in iproduct!(tests, [false, true], [false, true], [false, true]) {
        let update = |s: &mut Sketch, Inputs { old, x, y, p, .. }| {
            let holds = if swaps { s.compare(test, x, old) } else { s.compare(test, old, x) };
            let best = if later_first { s.select(holds, x, old) } else { s.select(holds, old, x) };
            if resets { s.select(p, y, best) } else { best }
        };
        assert_eq!(kind(scalar, update), "running extreme", "{test:?} {swaps} {later_first} {resets}");
    }
    for op in [Math::MinNum, Math::MaxNum, Math::Minimum, Math::Maximum] {
        assert_eq!(kind(F32, |s, i| s.math(op, &[i.old, i.x])), "running extreme", "{op:?}");
    }
}

#[test]
fn a_choice_by_some_other_comparison_is_no_extreme() {
    let against_another = |s: &mut Sketch, Inputs { old, x, y, .. }| {
        let holds = s.less(old, y);
        s.select(holds, x, old)
    };
    assert_eq!(kind(I32, against_another), "guessed state");
}

#[test]
fn operations_of_one_kind_combine_and_of_two_kinds_do_not() {
    use Binary::*;
    for (first, second) in iproduct!([Add, Sub, And, Or, Xor], [Add, Sub, And, Or, Xor]) {
        let is_sum = |op| matches!(op, Add | Sub);
        let expected = if is_sum(first) { "prefix sum" } else { "bitwise scan" };
        let is_alike = first == second || is_sum(first) && is_sum(second);
        let in_turn = kind(I32, |s, Inputs { old, x, y, .. }| {
            let inner = s.binary(first, old, x);
            s.binary(second, inner, y)
        });
        let in_arms = kind(I32, |s, Inputs { old, x, y, p, .. }| {
            let [yes, no] = [(first, x), (second, y)].map(|(op, operand)| s.binary(op, old, operand));
            s.select(p, yes, no)
        });
        assert_eq!([in_turn == expected, in_arms == expected], [is_alike; 2], "{first:?} and {second:?}");
    }
    assert_eq!(kind(I32, |s, i| s.sub(i.x, i.old)), "linear recurrence");
}

#[test]
fn float_extremes_combine_only_if_they_treat_nans_alike() {
    for (first, second) in iproduct!([Math::MaxNum, Math::Maximum], [Math::MaxNum, Math::Maximum]) {
        let in_arms = kind(F32, |s, Inputs { old, x, y, p, .. }| {
            let [yes, no] = [(first, x), (second, y)].map(|(op, operand)| s.math(op, &[old, operand]));
            s.select(p, yes, no)
        });
        assert_eq!(in_arms == "running extreme", first == second);
        let in_turn = kind(F32, |s, Inputs { old, x, y, .. }| {
            let inner = s.math(first, &[old, x]);
            s.math(second, &[inner, y])
        });
        assert_eq!(in_turn, if first == second { "running extreme" } else { "serial cycle" });
    }
}

#[test]
fn an_operand_that_is_sometimes_the_identity_makes_a_conditional_sum() {
    for (other, is_first) in iproduct!([0, 5], [false, true]) {
        let update = |s: &mut Sketch, Inputs { old, x, p, .. }| {
            let other = s.number(I32, other);
            let operand = if is_first { s.select(p, other, x) } else { s.select(p, x, other) };
            s.add(old, operand)
        };
        assert_eq!(kind(I32, update), "prefix sum");
    }
}

#[test]
fn a_step_that_the_state_chooses_is_taken_as_a_choice_of_steps() {
    for (op, state_first) in iproduct!([Binary::Add, Binary::Sub], [true, false]) {
        let update = |s: &mut Sketch, Inputs { old, p, .. }| {
            let [zero, one, limit] = [0, 1, 1000].map(|number| s.number(I32, number));
            let has_room = s.less(old, limit);
            let counts = s.and(p, has_room);
            let step = s.select(counts, one, zero);
            if state_first { s.binary(op, old, step) } else { s.binary(op, step, old) }
        };
        assert_eq!(kind(I32, update) == "serial cycle", op == Binary::Sub && !state_first, "{op:?} {state_first}");
    }
}

#[test]
fn a_condition_that_is_only_partly_on_the_state_is_split() {
    let update = |s: &mut Sketch, Inputs { old, x, p, q, .. }| {
        let is_greater = s.less(old, x);
        let is_wanted = s.and(p, is_greater);
        let is_taken = s.or(q, is_wanted);
        s.select(is_taken, x, old)
    };
    assert_eq!(kind(I32, update), "running extreme");
}

#[test]
fn a_hold_is_propagated_only_as_far_as_its_uses_need() {
    type Use = fn(&mut Sketch, Inputs, Value) -> Value;
    let uses: [(Use, &str); 6] = [
        (|_, _, new| new, "propagated (inclusive)"),
        (|_, i, _| i.old, "propagated (exclusive)"),
        (|_, i, _| i.y, "last value only"),
        (|s, i, new| s.select(i.q, new, i.y), "propagated (inclusive)"),
        (
            |s, i, new| {
                let (sum, both) = (s.add(new, i.y), s.and(i.p, i.q));
                s.select(both, sum, i.y)
            },
            "private",
        ),
        (
            |s, i, new| {
                let (is_large, absent) = (s.less(i.y, new), s.not(i.p));
                let (either, both) = (s.or(absent, is_large), s.and(i.p, is_large));
                let inner = s.select(either, i.x, i.y);
                s.select(both, i.y, inner)
            },
            "private",
        ),
    ];
    for (at, (used, how)) in uses.into_iter().enumerate() {
        let words = notes(I32, |s, inputs| {
            let new = s.select(inputs.p, inputs.x, inputs.old);
            [new, used(s, inputs, new)]
        });
        assert!(words.starts_with(&format!("conditional scalar, {how}")), "use {at}: {words}");
    }
}

#[test]
fn states_form_one_cycle_only_if_each_needs_the_other() {
    for is_ring in [false, true] {
        let words = notes(I32, |s, Inputs { old, x, p, q, .. }| {
            let zero = s.number(I32, 0);
            let [second, third] = [(); 2].map(|()| s.carry(zero));
            for (state, when, from) in [(second, q, old), (third, p, second)] {
                let next = s.select(when, from, state);
                s.set_next(state, next);
            }
            let fresh = if is_ring { s.add(third, x) } else { x };
            [s.select(p, fresh, old), third]
        });
        assert_eq!(words.matches("conditional scalar").count(), if is_ring { 0 } else { 3 }, "{words}");
    }
}

#[test]
fn a_state_that_is_the_address_of_its_next_value_is_refused() {
    let chase = case(I64, 0, |s, Inputs { old, .. }| [s.load(I64, old, None); 2]);
    assert!(matches!(chase.plan(Target::AVX2, "force"), Err(Refusal::PointerChase(_))));
}

#[test]
fn a_state_is_followed_through_loads() {
    let through_two = case(I64, 0, |s, Inputs { old, .. }| {
        let link = s.load(I64, old, None);
        [s.load(I64, link, None); 2]
    });
    assert!(matches!(through_two.plan(Target::AVX2, "force"), Err(Refusal::PointerChase(_))));

    // A load that the state only steers, and that it does not come back from, is no obstacle.
    let steered = notes(I32, |s, Inputs { old, x, y, p, .. }| {
        let (new, array) = (s.select(p, x, old), s.array(I32, 2));
        let (array, is_wanted) = (s.pointer(array), s.less(y, old));
        let (wide, byte) = (s.convert(old, I64), s.int(4));
        let offset = s.and(wide, byte);
        let address = s.add(array, offset);
        let loaded = s.load(I32, address, Some(is_wanted));
        [new, s.select(is_wanted, loaded, y)]
    });
    assert!(steered.starts_with("conditional scalar"), "{steered}");
}
