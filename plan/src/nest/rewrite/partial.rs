//! Gives each row its own part of a maximum, a minimum or an integer sum that runs through the whole nest.
//!
//! ```c
//! for (i...)                                        for (i...) {
//!     for (j...) top = max(top, a[i][j]);     =>        part = -INFINITY;
//!                                                       for (j...) part = max(part, a[i][j]);
//!                                                       top = max(top, part); }
//! ```
//!
//! The inner loops are then independent. Only operations whose grouping cannot change a bit are taken.

use crate::cost::nest::llvm_vectorizes_carried_values;
use crate::ir::form::{Carried, Origin};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::{Binary, Compare, Math, Op};
use crate::nest::context::Nest;
use crate::nest::loops::{Loop, LoopResult};
use crate::nest::tree::Tree;

/// `next` is `phi` combined with `term`, which does not depend on `phi`.
struct Reduction {
    term: Value,
    identity: Value,
    nans: Nans,
}

/// What a NaN does to a reduction.
#[derive(Clone, Copy, PartialEq)]
enum Nans {
    /// As a term, nothing; a NaN that the reduction starts from stays. Integers count as this too.
    Skipped,
    /// It replaces the state, and the next term replaces it, as in flang's `max`.
    Reset,
    /// It never wins against a number, as in `fmax`. No term equals the identity.
    Lose,
}

pub fn reduce_by_rows(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    let mut latest: Option<Tree> = None;
    for lp in tree.root.children() {
        for number in 0..lp.carried.len() {
            let current = latest.as_ref().unwrap_or(tree);
            if let Some(rewritten) = reduce_one(nest, current, current.root.find(lp.counter), number) {
                latest = Some(rewritten);
            }
        }
    }
    latest
}

fn reduce_one(nest: &mut Nest, tree: &Tree, lp: &Loop, number: usize) -> Option<Tree> {
    if lp.until.is_some() || llvm_vectorizes_carried_values(nest, lp) {
        return None;
    }
    let graph = &mut nest.graph;
    let carried = lp.carried[number];
    let Carried { phi, init, next, .. } = carried;
    if !tree.root.carried.iter().any(|outer| outer.phi == init) {
        return None;
    }
    let Reduction { term, identity, nans } = Reduction::of(graph, carried)?;
    let mut rewritten = lp.clone();
    rewritten.carried.remove(number);
    let result = rewritten.results.remove(lp.results.iter().position(|result| result.inside == next)?);
    if graph.leaves(rewritten.values().into_iter().chain([term])).contains(&phi) {
        return None;
    }

    let part = graph.define_like(result.after);
    let inside = combine(graph, next, Substitution::from_iter([(phi, phi), (term, term)]));
    rewritten.carried.insert(number, Carried { init: identity, next: inside, ..carried });
    rewritten.results.push(LoopResult { after: part, inside });
    let mut whole = combine(graph, next, Substitution::from_iter([(phi, init), (term, part)]));
    match nans {
        Nans::Skipped => {}
        Nans::Reset => {
            let has_nan = track_nans(graph, &mut rewritten, term, carried.origin);
            whole = graph.select(has_nan, part, whole);
        }
        Nans::Lose => {
            let has_only_nans = graph.identical(part, identity);
            whole = graph.select(has_only_nans, init, whole);
        }
    }
    let mut parts = tree.parts();
    parts.replace(lp.counter, vec![], rewritten, vec![]);
    parts.root.substitute(graph, &mut Substitution::from_iter([(result.after, whole)]));
    Some(Tree::new(nest, parts))
}

/// Returns the result of the loop that says whether the term was ever a NaN.
fn track_nans(graph: &mut Graph, lp: &mut Loop, term: Value, origin: Origin) -> Value {
    // As an integer it is a select in scalar code, and needs no mask in lanes.
    let phi = graph.define(graph.scalar(term).as_integer());
    let is_number = graph.compare(Compare::FloatOrdered, term, term);
    let yes = graph.constant_like(phi, 1);
    let next = graph.select(is_number, phi, yes);
    let after = graph.define_like(phi);
    lp.carried.push(Carried { phi, init: graph.constant_like(phi, 0), next, origin });
    lp.results.push(LoopResult { after, inside: next });
    graph.nonzero(after)
}

/// The update on other operands. A part of a sum may wrap where the whole does not, so no promise is kept.
fn combine(graph: &mut Graph, update: Value, mut operands: Substitution) -> Value {
    match (graph[update].op.clone(), &graph[update].args[..]) {
        (Op::Binary(op, _), &[a, b]) => graph.binary(op, operands[&a], operands[&b]),
        _ => graph.substitute(update, &mut operands),
    }
}

impl Reduction {
    fn of(graph: &mut Graph, Carried { phi, next, .. }: Carried) -> Option<Self> {
        let scalar = graph.scalar(phi);
        let other = |a: Value, b: Value| [(a, b), (b, a)].into_iter().find(|pair| pair.0 == phi).map(|pair| pair.1);
        if let Op::Binary(op @ (Binary::Add | Binary::Or | Binary::Xor | Binary::And), _) = graph[next].op {
            let term = other(graph[next].args[0], graph[next].args[1])?;
            let identity = graph.constant_like(phi, if op == Binary::And { -1 } else { 0 });
            return Some(Self { term, identity, nans: Nans::Skipped });
        }
        // Of zeros with different signs, `fmax` may take either. Magnitudes have only one.
        if graph[next].op == Op::Math(Math::MaxNum) {
            let term = other(graph[next].args[0], graph[next].args[1])?;
            let identity = graph.constant(scalar, scalar.float_bits(f64::NEG_INFINITY));
            return (graph[term].op == Op::Math(Math::FloatAbs)).then_some(Self { term, identity, nans: Nans::Lose });
        }
        let (condition, yes, no) = graph.as_select(next)?;
        let term = other(yes, no)?;
        let (test, low, high, _) = graph.as_test(condition)?;
        let is_maximum = (yes, no) == (high, low);
        let (least, greatest) = match test {
            _ if !is_maximum && (yes, no) != (low, high) => return None,
            Compare::SignedLess => (scalar.signed_range().0 as u64, scalar.signed_range().1 as u64),
            Compare::UnsignedLess => (0, u64::MAX),
            Compare::FloatLess => (scalar.float_bits(f64::NEG_INFINITY), scalar.float_bits(f64::INFINITY)),
            _ => return None,
        };
        // A NaN fails the test.
        let nans = if scalar.is_float() && no == term { Nans::Reset } else { Nans::Skipped };
        Some(Self { term, identity: graph.constant(scalar, if is_maximum { least } else { greatest }), nans })
    }
}
