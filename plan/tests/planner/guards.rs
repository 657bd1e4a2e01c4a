//! Run-time checks, against the iterations and bytes that they speak for.

use std::cell::Cell;

use itertools::iproduct;
use lanejam_plan::Refusal;
use lanejam_plan::analysis::guards::{Extent, Guards};
use lanejam_plan::analysis::poly::Poly;
use lanejam_plan::ir::graph::{Graph, Value};
use lanejam_plan::ir::op::Op;
use lanejam_plan::ir::types::Scalar::I64;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::dice::for_all;
use crate::poly::{at, polys};
use lanejam_plan::audit::interpreter::Machine;

const LAST: Value = Value(3);
const COUNTER: Value = Value(4);

/// Three symbols, the last value of a counter, and the counter.
fn loop_with_symbols() -> (Graph, Guards) {
    let mut graph = Graph::default();
    for number in 0..=LAST.0 {
        graph.node(Op::Input(number), I64, &[]);
    }
    assert_eq!(graph.define(I64), COUNTER);
    graph.ranges.insert(LAST, (0, i64::MAX.into()));
    let mut guards = Guards::default();
    guards.counters.push((COUNTER, LAST.into()));
    (graph, guards)
}

fn passes(graph: &Graph, test: Value, inputs: [i128; 4]) -> bool {
    let mut machine = Machine::default();
    machine.inputs = inputs.map(|number| number as u64).into();
    machine.value_of(graph, test).expect("a test is never poison") == 1
}

fn line(start: &Poly, stride: &Poly) -> Poly {
    start + &(stride * &COUNTER.into())
}

/// Mostly small, and otherwise next to a power of two, where 64-bit arithmetic goes wrong.
fn numbers(most_bits: u32) -> impl Strategy<Value = i128> {
    let large = (0..=most_bits, -1..=1i128, any::<bool>())
        .prop_map(|(bits, nudge, is_negative)| ((1 << bits) + nudge) * if is_negative { -1 } else { 1 });
    prop_oneof![2 => -3..9i128, 1 => large.prop_map(|number| number.clamp(i64::MIN.into(), i64::MAX.into()))]
}

/// The arguments bound the degree and sizes so that the true values fit in 128 bits.
fn check_assumptions(degree: usize, coefficient_bits: u32, symbol_bits: u32, last_bits: u32) {
    let poly = |degree| polys(degree, numbers(coefficient_bits));
    let passed = Cell::new(0);
    let points = vec((vec(numbers(symbol_bits), 3), numbers(last_bits).prop_map(i128::abs)), 30);
    for_all(3000, (vec((poly(degree), poly(degree - 1)), 1..4), points), |(lines, points)| {
        let (mut graph, mut guards) = loop_with_symbols();
        let needs: Vec<_> = lines.iter().map(|(start, stride)| line(start, stride)).collect();
        let Ok(test) = guards.assume_all(&graph, &needs).and_then(|()| guards.test(&mut graph)) else { return Ok(()) };
        for (symbols, last) in points {
            let [a, b, c] = symbols[..] else { unreachable!("there are three symbols") };
            if passes(&graph, test, [a, b, c, last]) {
                passed.set(passed.get() + 1);
                // A line is least at one of its ends.
                for (need, counter) in iproduct!(&needs, [0, last]) {
                    prop_assert!(
                        at(need, &[a, b, c, last, counter]) >= 0,
                        "{need} at {symbols:?}, {counter} of {last}"
                    );
                }
            }
        }
        Ok(())
    });
    assert!(passed.get() > 10_000, "only {passed:?} tests passed");
}

#[test]
fn linear_assumptions_hold_whenever_their_test_passes() {
    check_assumptions(1, 58, 63, 62);
}

#[test]
fn assumptions_on_products_hold_whenever_their_test_passes() {
    check_assumptions(2, 8, 55, 55);
}

#[test]
fn an_extent_runs_from_the_first_byte_touched_to_the_last() {
    for (stride, size, last) in iproduct!(-9..=9, [1, 4, 8], 0..5) {
        let (graph, mut guards) = loop_with_symbols();
        let extent = guards.extent(&graph, &line(&Value(0).into(), &stride.into()), size).unwrap();
        let bytes = iproduct!(0..=last, 0..size).map(|(counter, byte)| 100 + stride * counter + i128::from(byte));
        let found = [extent.start, extent.end].map(|end| at(&end, &[100, 0, 0, last]));
        assert_eq!(found, [bytes.clone().min().unwrap(), bytes.max().unwrap() + 1]);
    }
}

#[test]
fn two_arrays_pass_exactly_when_their_extents_share_no_byte() {
    let walks = [(1, 1), (4, 4), (-4, 4), (8, 2), (0, 8), (-3, 8)];
    for pair in iproduct!(walks, walks).map(<[(i128, u32); 2]>::from) {
        let (mut graph, mut guards) = loop_with_symbols();
        graph.pointers.extend([Value(0), Value(1)]);
        let [a, b] = [0, 1].map(|at| {
            let (stride, size) = pair[at as usize];
            guards.extent(&graph, &line(&Value(at).into(), &stride.into()), size).unwrap()
        });
        guards.keep_apart(&graph, &a, &b).unwrap();
        let test = guards.test(&mut graph).unwrap();
        for (gap, last) in iproduct!(-60..=60, 0..6) {
            let starts = [1 << 40, (1 << 40) + gap];
            let [a, b] = [0, 1].map(|at| {
                let (first, end) = (starts[at], starts[at] + pair[at].0 * last);
                first.min(end)..first.max(end) + i128::from(pair[at].1)
            });
            let is_apart = !a.into_iter().any(|byte| b.contains(&byte));
            assert_eq!(
                passes(&graph, test, [starts[0], starts[1], 0, last]),
                is_apart,
                "{pair:?} {gap} apart, to {last}"
            );
        }
    }
}

#[test]
fn an_extent_so_long_that_it_wraps_does_not_pass() {
    check_long_extents(i64::MIN);
    check_long_extents(0);
}

fn check_long_extents(least_stride: i64) {
    let (mut graph, mut guards) = loop_with_symbols();
    graph.ranges.insert(Value(2), (least_stride.into(), i64::MAX.into()));
    graph.pointers.extend([Value(0), Value(1)]);
    let [a, b] = [0, 1].map(|at| guards.extent(&graph, &line(&Value(at).into(), &Value(2).into()), 4).unwrap());
    guards.keep_apart(&graph, &a, &b).unwrap();
    let test = guards.test(&mut graph).unwrap();
    assert!(passes(&graph, test, [4096, 8192, 4, 100]));
    for (stride_bits, last_bits) in iproduct!(0..63, 0..63).filter(|(stride, last)| stride + last >= 12) {
        assert!(!passes(&graph, test, [4096, 8192, 1 << stride_bits, 1 << last_bits]), "{stride_bits}, {last_bits}");
    }
}

#[test]
fn a_union_holds_both_extents_and_exists_when_their_order_is_known() {
    let (mut graph, guards) = loop_with_symbols();
    graph.pointers.extend([Value(0), Value(1)]);
    let extent = |base: Poly, (start, end): (i128, i128)| Extent { start: &base + start, end: &base + end };
    let array = Poly::from(Value(0));
    let spans = iproduct!(-2..=2, 3..=6);
    for (a, b) in iproduct!(spans.clone(), spans) {
        let union = guards.union(&graph, &extent(array.clone(), a), &extent(array.clone(), b));
        assert_eq!(union, Some(extent(array.clone(), (a.0.min(b.0), a.1.max(b.1)))));
    }
    let first = extent(array.clone(), (0, 4));
    assert_eq!(guards.union(&graph, &first, &extent(&array + &Value(2).into(), (0, 4))), None);
    // Whatever is known of the addresses, two arrays have no order.
    graph.ranges.extend([(Value(0), (0, 100)), (Value(1), (200, 300))]);
    assert_eq!(guards.union(&graph, &first, &extent(Value(1).into(), (0, 4))), None);
}

#[test]
fn an_index_from_the_data_is_bounded_only_within_a_table() {
    for (low, high) in [(0, 255), (-100, 65_435), (-100, 65_436), (70_000, 70_001), (0, 1 << 20)] {
        let mut graph = Graph::default();
        let index = graph.define(I64);
        graph.ranges.insert(index, (low, high));
        let mut guards = Guards::default();
        // The index changes in the loop, but is not one of the counters whose last values the guards know.
        guards.variance.add_counter(index);
        assert!(guards.varies(&graph, &index.into()));
        let expected = (high - low < 65_536).then(|| Extent { start: (4 * low).into(), end: (4 * high + 4).into() });
        assert_eq!(guards.extent(&graph, &(&Poly::from(index) * 4), 4), expected);
    }
}

#[test]
fn what_is_assumed_is_known_and_its_opposite_is_refused() {
    for (sign, bound) in iproduct!([1, -1], -3..=3) {
        let (graph, mut guards) = loop_with_symbols();
        let fact = &(&Poly::from(Value(0)) * sign) + bound;
        guards.assume(&graph, &fact).unwrap();
        assert_eq!(guards.assumptions(), std::slice::from_ref(&fact));
        assert!(guards.proves(&graph, &(&fact * 5)) && !guards.proves(&graph, &(&fact - 1)));
        assert_eq!(guards.clone().assume(&graph, &(&-&fact - 1)), Err(Refusal::GuardsFail));
        assert_eq!(guards.assume(&graph, &-&fact), Ok(()));
    }
}

#[test]
fn a_stride_goes_the_way_it_is_known_to_or_else_the_way_it_is_written() {
    let stride = Poly::from(Value(0));
    for (written, known) in iproduct!([1, -1], [0, 1, -1]) {
        let (graph, mut guards) = loop_with_symbols();
        guards.assume(&graph, &(&(&stride * known) - known.abs())).unwrap();
        let rises = written * if known == 0 { 1 } else { known } > 0;
        let least = if rises { Poly::default() } else { &(&stride * written) * &LAST.into() };
        assert_eq!(guards.least(&graph, &line(&Poly::default(), &(&stride * written))), Some(least));
    }
}

#[test]
fn a_constant_gap_needs_no_check() {
    for gap in -6..=9 {
        let (graph, mut guards) = loop_with_symbols();
        let outcome = guards.forbid(&graph, &gap.into(), &(-3).into(), &5.into());
        assert_eq!((outcome.is_err(), guards.overlap_checks()), ((-3..=5).contains(&gap), 0), "{gap}");
    }
}

#[test]
fn there_is_a_limit_to_the_checks() {
    let mut graph = Graph::default();
    let mut guards = Guards::default();
    let mut add = |at: u32| {
        let symbol = Poly::from(graph.node(Op::Input(at), I64, &[]));
        if at.is_multiple_of(2) {
            guards.assume(&graph, &symbol)
        } else {
            guards.forbid(&graph, &symbol, &0.into(), &3.into())
        }
    };
    assert_eq!((0..200).find(|&at| add(at).is_err()), Some(96));
}

#[test]
fn a_test_is_right_at_the_ends_of_each_range_and_passes_for_ordinary_sizes() {
    let (x, y) = (Poly::from(Value(0)), Poly::from(Value(1)));
    let polys = [x.clone(), -&x, &x * 3, &x * -(1 << 20), &x * &y, &x + &y, &x - &y];
    let (least, most) = (i128::from(i64::MIN), i128::from(i64::MAX));
    let ranges = [(least, most), (0, most), (least, 9), (-(1 << 40), 1 << 40), (-9, 1 << 62), (-(1 << 62), 9)];
    for (poly, (low, high)) in iproduct!(polys, ranges) {
        let (mut graph, mut guards) = loop_with_symbols();
        graph.ranges.extend([(Value(0), (low, high)), (Value(1), (low, high))]);
        let need = &poly - 2;
        let Ok(test) = guards.assume(&graph, &need).and_then(|()| guards.test(&mut graph)) else { continue };
        let powers = (0..64).flat_map(|bits| [1 << bits, (1 << bits) - 1, -(1 << bits)]);
        let values = powers.filter(|value| (low..=high).contains(value)).collect::<Vec<i128>>();
        for (&a, &b) in iproduct!(&values, values.iter().step_by(5)) {
            let holds = at(&need, &[a, b]) >= 0;
            let passed = passes(&graph, test, [a, b, 0, 0]);
            let is_ordinary = a.abs().max(b.abs()) < 1 << 29 || poly == x;
            assert!(passed == holds || holds && !is_ordinary, "{need} at {a}, {b} within {low}..={high}");
        }
    }
}

#[test]
fn a_bound_too_large_for_a_polynomial_is_refused() {
    let mut graph = Graph::default();
    let mut guards = Guards::default();
    let mut last = Poly::from(1 << 61);
    for _ in 0..3 {
        let counter = graph.define(I64);
        guards.counters.push((counter, last));
        last = &Poly::from(counter) * (1 << 34);
    }
    assert_eq!(guards.least(&graph, &last), Some(Poly::default()));
    assert_eq!(guards.greatest(&graph, &last), None);
}
