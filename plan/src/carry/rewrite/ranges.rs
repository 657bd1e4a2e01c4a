//! Splits the iterations into ranges, in each of which an index is linear.
//!
//! ```text
//! y[i] = i < mid ? a[i] : b[i - mid];          ring[(head + i) % n] += x[i];
//! ```
//!
//! Where the test changes its outcome, or the remainder starts again, the index *turns*. No episode goes past a turn, so
//! each can work out at its start what holds for all its iterations.

use itertools::Itertools;

use crate::Note;
use crate::analysis::affine::Affine;
use crate::analysis::poly::Poly;
use crate::analysis::trips::Claim;
use crate::carry::body::{Body, MOST_ITERATIONS};
use crate::cost::carry::{SHORTEST_PERIOD, SHORTEST_VARIABLE_PERIOD};
use crate::ir::graph::{Substitution, Value};
use crate::ir::op::{Binary, Cast, Op};
use crate::ir::types::Scalar;

/// Below this magnitude, what is computed here cannot overflow.
const LARGEST_INDEX: i128 = 1 << 60;

pub fn split(body: &mut Body) {
    super::repeat(body, |body| {
        let mut affine = body.affine();
        let of_exits = body.graph.cone(body.lp.exits().map(|exit| exit.when));
        for access in body.live_accesses() {
            let address = affine.of(&mut body.graph, access.address).poly;
            let irregular = address.atoms().filter(|&atom| affine.varies(&body.graph, atom)).collect_vec();
            for part in body.graph.cone(irregular) {
                if !affine.varies(&body.graph, part) {
                    continue;
                }
                let replacements = match body.graph[part].op {
                    Op::Compare(_) if !of_exits.contains(&part) => of_test(body, &mut affine, part),
                    Op::Select => of_choice(body, &mut affine, part),
                    Op::Binary(op @ (Binary::SRem | Binary::URem), _) => of_remainder(body, &mut affine, part, op),
                    Op::Binary(Binary::And, _) if address.has(part) || body.graph.scalar(part) == Scalar::I32 => {
                        of_mask(body, &mut affine, part)
                    }
                    _ => None,
                };
                if let Some(mut replacements) = replacements {
                    // What is handed back may belong to the next range, so it stays as it was.
                    body.lp.substitute(&mut body.graph, &mut replacements);
                    body.notes.push(Note::of("range split", access.origin));
                    return true;
                }
            }
        }
        false
    });
}

/// The value of a polynomial in an episode's first iteration.
fn at_start(body: &mut Body, poly: &Poly) -> Value {
    poly.substitute(body.lp.counter, &Poly::default()).materialize(&mut body.graph)
}

fn counts_up(body: &Body, affine: &Affine, poly: &Poly) -> bool {
    affine.is_affine(&body.graph, poly) && poly.coefficient(body.lp.counter) == 1.into()
}

fn assume_computable(body: &mut Body, poly: &Poly) {
    body.assumptions.needs.extend([poly + LARGEST_INDEX, &-poly + LARGEST_INDEX]);
}

/// A comparison with the counter keeps its first outcome.
fn of_test(body: &mut Body, affine: &mut Affine, test: Value) -> Option<Substitution> {
    let Claim::NotNegative(claim) = affine.claim(&mut body.graph, test)? else { return None };
    let comes_to_hold = counts_up(body, affine, &claim.poly);
    let beyond_turn = if comes_to_hold { claim.poly } else { &-&claim.poly - 1 };
    if !counts_up(body, affine, &beyond_turn) {
        return None;
    }
    assume_computable(body, &beyond_turn);
    body.assumptions.needs.extend(claim.needs);

    let to_turn = at_start(body, &-&beyond_turn);
    let graph = &mut body.graph;
    let has_turned = graph.less_than(to_turn, 1);
    let never = graph.int(MOST_ITERATIONS as i64);
    let limit = graph.select(has_turned, never, to_turn);
    let outcome = if comes_to_hold { has_turned } else { graph.not(has_turned) };
    body.assumptions.pause_after(limit);
    Some(Substitution::from_iter([(test, outcome)]))
}

/// A fixed choice between two indexes that move alike is a choice of where to start.
fn of_choice(body: &mut Body, affine: &mut Affine, choice: Value) -> Option<Substitution> {
    let graph = &mut body.graph;
    let (condition, yes, no) = graph.as_select(choice)?;
    let scalar = graph.scalar(choice);
    if affine.varies(graph, condition) || !matches!(scalar, Scalar::I32 | Scalar::I64) {
        return None;
    }
    let arms = [yes, no].map(|arm| affine.of(graph, arm));
    let stride = arms.iter().map(|arm| arm.poly.coefficient(body.lp.counter)).all_equal_value().ok()?;
    if stride.is_zero() || arms.iter().any(|arm| !affine.is_affine(graph, &arm.poly)) {
        return None;
    }
    let [yes, no] = arms.map(|arm| {
        body.assumptions.needs.extend(arm.needs);
        at_start(body, &arm.poly)
    });
    let start = body.graph.select(condition, yes, no);
    Some(moving_from(body, choice, start, &stride))
}

fn moving_from(body: &mut Body, old: Value, start: Value, stride: &Poly) -> Substitution {
    let graph = &mut body.graph;
    let moved = (stride * &body.lp.counter.into()).materialize(graph);
    let whole = graph.add(start, moved);
    Substitution::from_iter([(old, graph.cast(Cast::Trunc, whole, graph.scalar(old)))])
}

fn of_remainder(body: &mut Body, affine: &mut Affine, remainder: Value, op: Binary) -> Option<Substitution> {
    let graph = &mut body.graph;
    let (dividend, divisor) = graph.as_binary(remainder, op)?;
    let index = affine.exactly(graph, dividend, op == Binary::SRem)?;
    if !counts_up(body, affine, &index.poly) || affine.varies(&body.graph, divisor) {
        return None;
    }
    let period = body.graph.cast(Cast::SExt, divisor, Scalar::I64);
    assume_long(body, period)?;
    assume_computable(body, &index.poly);
    body.assumptions.needs.extend(index.needs);

    let first = at_start(body, &index.poly);
    let graph = &mut body.graph;
    let is_negative = graph.less_than(first, 0);
    body.assumptions.passing.push(graph.not(is_negative));
    // Fortran's `modulo` tests whether the signs differ.
    let signs = graph.xor(dividend, divisor);
    let signs_differ = graph.less_than(signs, 0);
    let start = graph.binary(Binary::URem, first, period);
    let mut replacements = going_round(body, remainder, start, period);
    if op == Binary::SRem {
        replacements.insert(signs_differ, body.graph.truth(false));
    }
    Some(replacements)
}

/// `i & (size - 1)`, where the size is a power of two.
fn of_mask(body: &mut Body, affine: &mut Affine, masked: Value) -> Option<Substitution> {
    let graph = &mut body.graph;
    let (a, b) = graph.as_binary(masked, Binary::And)?;
    let (index, mask) = if affine.varies(graph, b) { (b, a) } else { (a, b) };
    let index = affine.of(graph, index);
    if !counts_up(body, affine, &index.poly) || affine.varies(&body.graph, mask) {
        return None;
    }
    let graph = &mut body.graph;
    let mask = graph.cast(Cast::ZExt, mask, Scalar::I64);
    let period = graph.with(Binary::Add, mask, 1);
    let common = graph.and(mask, period);
    let is_low_bits = graph.equals(common, 0);
    if graph.is_false(is_low_bits) {
        return None;
    }
    assume_long(body, period)?;
    body.assumptions.lasting.push(is_low_bits);
    body.assumptions.needs.extend(index.needs);
    let first = at_start(body, &index.poly);
    let start = body.graph.and(first, mask);
    Some(going_round(body, masked, start, period))
}

/// `None` if the period is known to be short.
fn assume_long(body: &mut Body, period: Value) -> Option<()> {
    let graph = &mut body.graph;
    let shortest = if graph.bits_of(period).is_some() { SHORTEST_PERIOD } else { SHORTEST_VARIABLE_PERIOD };
    let least = graph.int(shortest as i64 - 1);
    let is_long = graph.less(least, period);
    if graph.is_false(is_long) {
        return None;
    }
    body.assumptions.lasting.push(is_long);
    Some(())
}

fn going_round(body: &mut Body, old: Value, start: Value, period: Value) -> Substitution {
    body.assumptions.pause_after(body.graph.sub(period, start));
    moving_from(body, old, start, &1.into())
}
