//! Intervals of signed values, both ends included.

use super::poly::Poly;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast, Compare, Op};

pub type Range = (i128, i128);

pub fn of_value(graph: &Graph, value: Value) -> Range {
    search(graph, value, 4)
}

fn search(graph: &Graph, value: Value, depth: u32) -> Range {
    let node = &graph[value];
    let whole = node.ty.scalar.signed_range();
    if let Some(number) = graph.signed_of(value) {
        return (number.into(), number.into());
    }
    if let Some(&known) = graph.ranges.get(&value) {
        return known;
    }
    let Some(depth) = depth.checked_sub(1) else { return whole };
    let arg = |at: usize| search(graph, node.args[at], depth);
    let unsigned_top = |at: usize| match arg(at) {
        (0.., top) => top,
        _ => graph.scalar(node.args[at]).all_ones().into(),
    };
    let constant = node.args.get(1).and_then(|&b| graph.signed_of(b)).map(i128::from);
    let range = match (&node.op, constant) {
        (Op::Cast(Cast::ZExt, _), _) => (0, unsigned_top(0)),
        (Op::Cast(Cast::SExt | Cast::Trunc, _), _) => arg(0),
        (Op::Binary(Binary::And, _), _) => (0, unsigned_top(0).min(unsigned_top(1))),
        (Op::Binary(Binary::LShr, _), Some(shift @ 0..64)) => (0, unsigned_top(0) >> shift),
        (Op::Binary(Binary::AShr, _), Some(shift @ 0..64)) => (arg(0).0 >> shift, arg(0).1 >> shift),
        (Op::Binary(Binary::URem, _), Some(divisor @ 1..)) => (0, divisor - 1),
        (Op::Binary(Binary::Add, _), _) => (arg(0).0 + arg(1).0, arg(0).1 + arg(1).1),
        (Op::Select, _) => {
            let (yes, no) = (arg(1), arg(2));
            let arms = (node.args[1], node.args[2]);
            match graph.as_test(node.args[0]) {
                Some((Compare::SignedLess, a, b, true)) if (a, b) == arms => (yes.0.min(no.0), yes.1.min(no.1)),
                Some((Compare::SignedLess, a, b, true)) if (b, a) == arms => (yes.0.max(no.0), yes.1.max(no.1)),
                Some((Compare::UnsignedLess, a, b, true)) if (a, b) == arms => {
                    (0, unsigned_top(1).min(unsigned_top(2)))
                }
                _ => (yes.0.min(no.0), yes.1.max(no.1)),
            }
        }
        _ => whole,
    };
    if whole.0 <= range.0 && range.1 <= whole.1 { range } else { whole }
}

/// Ends too large to hold are cut to a size that no test accepts.
pub fn of_poly(poly: &Poly, atom_range: impl Fn(Value) -> Range) -> Range {
    const HUGE: i128 = 1 << 100;
    let (mut low, mut high) = (0, 0);
    let (mut unbounded_below, mut unbounded_above) = (false, false);
    for (atoms, coefficient) in poly.terms() {
        let (least, most) = atoms.iter().fold((coefficient, coefficient), |(least, most), &atom| {
            let (a, b) = atom_range(atom);
            let corners = [(least, a), (least, b), (most, a), (most, b)].map(|(x, y)| x.saturating_mul(y));
            corners.iter().fold((i128::MAX, i128::MIN), |(least, most), &corner| (least.min(corner), most.max(corner)))
        });
        unbounded_below |= least < -HUGE;
        unbounded_above |= most > HUGE;
        low += least.clamp(-HUGE, HUGE);
        high += most.clamp(-HUGE, HUGE);
    }
    (if unbounded_below { -HUGE } else { low }, if unbounded_above { HUGE } else { high })
}
