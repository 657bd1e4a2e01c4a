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
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::{Binary, Compare, Op};
use crate::nest::context::Nest;
use crate::nest::loops::{Loop, LoopResult};
use crate::nest::tree::Tree;

/// `next` is `phi` combined with `term`, which does not depend on `phi`.
struct Reduction {
    term: Value,
    identity: Value,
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
    let Reduction { term, identity } = Reduction::of(graph, carried)?;
    let mut rewritten = lp.clone();
    rewritten.carried.remove(number);
    let result = rewritten.results.remove(lp.results.iter().position(|result| result.inside == next)?);
    if graph.leaves(rewritten.values().into_iter().chain([term])).contains(&phi) {
        return None;
    }

    let part = graph.define_like(result.after);
    rewritten.carried.insert(number, Carried { init: identity, ..carried });
    rewritten.results.push(LoopResult { after: part, inside: next });
    let whole = combine(graph, next, Substitution::from_iter([(phi, init), (term, part)]));
    let mut parts = tree.parts();
    parts.replace(lp.counter, vec![], rewritten, vec![]);
    parts.root.substitute(graph, &mut Substitution::from_iter([(result.after, whole)]));
    Some(Tree::new(nest, parts))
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
            return Some(Self { term, identity: graph.constant_like(phi, if op == Binary::And { -1 } else { 0 }) });
        }
        let (condition, yes, no) = graph.as_select(next)?;
        let term = other(yes, no)?;
        let (test, low, high, _) = graph.as_test(condition)?;
        let is_maximum = (yes, no) == (high, low);
        let (least, greatest) = match test {
            _ if !is_maximum && (yes, no) != (low, high) => return None,
            Compare::SignedLess => (scalar.signed_range().0 as u64, scalar.signed_range().1 as u64),
            Compare::UnsignedLess => (0, u64::MAX),
            // A NaN fails the test, and must then be passed over.
            Compare::FloatLess if no == phi => (scalar.float_bits(f64::NEG_INFINITY), scalar.float_bits(f64::INFINITY)),
            _ => return None,
        };
        Some(Self { term, identity: graph.constant(scalar, if is_maximum { least } else { greatest }) })
    }
}
