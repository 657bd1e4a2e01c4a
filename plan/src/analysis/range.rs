//! Intervals of signed values.
//!
//! In `table[c & 15]` nothing is known of `c`, yet the index lies in `0..=15`. Ranges hold for the operations as they
//! are emitted, which wrap, so they rely on none of the source's promises about overflow.

use super::poly::Poly;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast, Compare, Op};

/// The least value and the greatest.
pub type Range = (i128, i128);

/// How many operations deep the search for a range looks. It keeps no notes, so this is what bounds its work.
const DEPTH: u32 = 4;
/// Stands for infinity. It is beyond what any test accepts, and can be summed without overflow.
pub const HUGE: i128 = 1 << 100;

pub fn of_value(graph: &Graph, value: Value) -> Range {
    search(graph, value, DEPTH)
}

fn search(graph: &Graph, value: Value, depth: u32) -> Range {
    if let Some(number) = graph.signed_of(value) {
        return (number.into(), number.into());
    }
    if let Some(&known) = graph.ranges.get(&value) {
        return known;
    }
    let whole = graph.scalar(value).signed_range();
    match depth.checked_sub(1).and_then(|depth| of_operation(graph, value, depth)) {
        Some((least, most)) if whole.0 <= least && most <= whole.1 => (least, most),
        _ => whole,
    }
}

/// The range if the result had no bounds. It says nothing unless it fits the type.
fn of_operation(graph: &Graph, value: Value, depth: u32) -> Option<Range> {
    let args = &graph[value].args;
    let signed = |at: usize| search(graph, args[at], depth);
    let unsigned_most = |at: usize| match signed(at) {
        (0.., most) => most,
        _ => graph.scalar(args[at]).all_ones().into(),
    };
    let constant = args.get(1).and_then(|&arg| graph.signed_of(arg)).map(i128::from);
    Some(match (&graph[value].op, constant) {
        (Op::Cast(Cast::ZExt, _), _) => (0, unsigned_most(0)),
        (Op::Cast(Cast::SExt | Cast::Trunc, _), _) => signed(0),
        (Op::Binary(Binary::And, _), _) => (0, unsigned_most(0).min(unsigned_most(1))),
        (Op::Binary(Binary::LShr, _), Some(shift @ 0..64)) => (0, unsigned_most(0) >> shift),
        (Op::Binary(Binary::AShr, _), Some(shift @ 0..64)) => {
            let (least, most) = signed(0);
            (least >> shift, most >> shift)
        }
        (Op::Binary(Binary::URem, _), Some(divisor @ 1..)) => (0, divisor - 1),
        (Op::Binary(Binary::Add, _), _) => at_both_ends(signed(0), signed(1), |a, b| a + b),
        (Op::Select, _) => {
            let arms = (args[1], args[2]);
            match graph.as_test(args[0]) {
                Some((Compare::SignedLess, a, b, true)) if (a, b) == arms => {
                    at_both_ends(signed(1), signed(2), Ord::min)
                }
                Some((Compare::SignedLess, a, b, true)) if (b, a) == arms => {
                    at_both_ends(signed(1), signed(2), Ord::max)
                }
                Some((Compare::UnsignedLess, a, b, true)) if (a, b) == arms => {
                    (0, unsigned_most(1).min(unsigned_most(2)))
                }
                _ => hull(signed(1), signed(2)),
            }
        }
        _ => return None,
    })
}

/// The range of a function that grows with both its operands.
fn at_both_ends(a: Range, b: Range, function: fn(i128, i128) -> i128) -> Range {
    (function(a.0, b.0), function(a.1, b.1))
}

fn hull(a: Range, b: Range) -> Range {
    (a.0.min(b.0), a.1.max(b.1))
}

fn product(a: Range, b: Range) -> Range {
    let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(x, y)| x.saturating_mul(y));
    corners.into_iter().fold((i128::MAX, i128::MIN), |range, corner| hull(range, (corner, corner)))
}

/// Ends too large to hold are cut to a size that no test accepts.
pub fn of_poly(poly: &Poly, atom_range: impl Fn(Value) -> Range) -> Range {
    let mut sum = (0, 0);
    let mut is_unbounded_below = false;
    let mut is_unbounded_above = false;
    for (atoms, coefficient) in poly.terms() {
        let (least, most) = atoms.into_iter().map(&atom_range).fold((coefficient, coefficient), product);
        is_unbounded_below |= least < -HUGE;
        is_unbounded_above |= most > HUGE;
        sum.0 += least.clamp(-HUGE, HUGE);
        sum.1 += most.clamp(-HUGE, HUGE);
    }
    let least = if is_unbounded_below { -HUGE } else { sum.0 };
    let most = if is_unbounded_above { HUGE } else { sum.1 };
    (least, most)
}
