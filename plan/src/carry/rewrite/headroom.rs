//! Replaces the overflow test of a running total by a test of its terms, so that no lane needs the total.
//!
//! ```text
//! for (i = 0; i < n; i++) if (__builtin_add_overflow(sum, x[i], &sum)) return false;
//! ```
//!
//! If an episode starts from a sum in the inner half of its range, and its terms together stay within the other half,
//! nothing overflows. So a step misses where a term is large, and the sum is a plain reduction. The same goes for a total
//! that saturates, or only notes the overflow.

use itertools::Itertools;

use crate::Note;
use crate::analysis::poly::Poly;
use crate::carry::body::Body;
use crate::cost::carry::LONGEST_OPEN_EPISODE;
use crate::ir::form::{Call, Carried, Exit, ExitKind, Item};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Compare, Math, Op};
use crate::ir::types::Scalar;

/// The operation with which a loop tests one of its totals.
struct OverflowTest {
    test: Value,
    /// What that gives if nothing overflows.
    usual: Value,
    term: Value,
    is_signed: bool,
}

pub fn assume(body: &mut Body) {
    let mut affine = body.affine();
    let states = body.states(&mut affine);
    let phis = states.iter().map(|state| state.phi).collect_vec();
    for phi in phis.iter().copied() {
        let total = *body.lp.carried.iter().find(|carried| carried.phi == phi).expect("a state is carried");
        // The terms of a narrower total would have to be tiny.
        if !matches!(body.graph.scalar(phi), Scalar::I32 | Scalar::I64) || has_other_readers(body, total) {
            continue;
        }
        let Some(found) = find_test(body, total) else { continue };
        if body.graph.cone(body.lp.exits().map(|exit| exit.when)).contains(&found.test) {
            let term_is_large = assume_room(body, total, &found);
            replace_in_exits(body, &found, term_is_large);
        } else if !steer(body, &phis) {
            let term_is_large = assume_room(body, total, &found);
            body.replace(found.test, found.usual);
            body.assumptions.doubts.push(term_is_large);
            body.notes.push(Note::of("total with room", total.origin));
            body.assumptions.pause_after(body.graph.int(LONGEST_OPEN_EPISODE));
        }
    }
}

/// A step tests its doubts only after its exits, loads, calls and cycles. So the first three must not depend on what is in
/// doubt, nor anything in a cycle or an earlier doubt that can raise a flag.
fn steer(body: &Body, states: &[Value]) -> bool {
    let loads = body.loads().flat_map(|load| [load.address, load.when]);
    let exits = body.lp.exits().map(|exit| exit.when);
    let calls = body.lp.calls().flat_map(Call::operands);
    let cycles = body.lp.carried.iter().map(|carried| carried.next);
    let raisers = body.graph.raisers(cycles.chain(body.assumptions.doubts.iter().copied()));
    body.graph.leaves(loads.chain(exits).chain(calls).chain(raisers)).iter().any(|leaf| states.contains(leaf))
}

/// A total that every lane needs anyway may as well be tested exactly.
fn has_other_readers(body: &Body, total: Carried) -> bool {
    let accessed = body.lp.accesses().flat_map(|access| [access.address, access.value, access.when]);
    body.graph.leaves(accessed).contains(&total.phi)
}

fn find_test(body: &mut Body, total: Carried) -> Option<OverflowTest> {
    let graph = &mut body.graph;
    let changed = match graph.as_select(total.next) {
        Some((_, changed, kept) | (_, kept, changed)) if kept == total.phi => changed,
        _ => total.next,
    };
    let (op, saturates_as_signed) = match graph[changed].op {
        Op::Binary(op @ (Binary::Add | Binary::Sub), _) => (op, None),
        Op::Math(Math::SignedAddSat) => (Binary::Add, Some(true)),
        Op::Math(Math::UnsignedAddSat) => (Binary::Add, Some(false)),
        _ => return None,
    };
    let [a, b] = graph[changed].args[..] else { return None };
    let term = if a == total.phi { b } else { a };
    let is_total = a == total.phi || b == total.phi && op == Binary::Add;
    if !is_total || graph.leaves([term]).contains(&total.phi) {
        return None;
    }
    let result = graph.binary(op, a, b);
    if let Some(is_signed) = saturates_as_signed {
        return Some(OverflowTest { test: changed, usual: result, term, is_signed });
    }

    let mut spellings = vec![(graph.overflows(op, true, a, b)?, true)];
    if op == Binary::Add {
        for (operand, other) in [(a, b), (b, a)] {
            spellings.push((graph.compare(Compare::UnsignedLess, result, operand), false));
            // As in `x[i] > SIZE_MAX - sum`.
            let room = graph.not(operand);
            spellings.push((graph.compare(Compare::UnsignedLess, room, other), false));
        }
    }
    let exits = body.lp.exits().map(|exit| exit.when);
    let tested = graph.cone(exits.chain(body.lp.carried.iter().map(|carried| carried.next)));
    let (test, is_signed) = spellings.into_iter().find(|(test, _)| tested.contains(test))?;
    Some(OverflowTest { test, usual: graph.truth(false), term, is_signed })
}

/// Returns the condition under which a term is too large.
fn assume_room(body: &mut Body, total: Carried, &OverflowTest { term, is_signed, .. }: &OverflowTest) -> Value {
    let graph = &mut body.graph;
    let half_bits = graph.scalar(total.phi).bits() - 1;
    body.assumptions.passing.push(is_small(graph, total.init, half_bits, is_signed));
    body.assumptions.needs.push(&-&Poly::from(body.lp.counter) + i128::from(LONGEST_OPEN_EPISODE - 1));
    let term_is_small = is_small(graph, term, half_bits - LONGEST_OPEN_EPISODE.ilog2(), is_signed);
    graph.not(term_is_small)
}

fn replace_in_exits(body: &mut Body, found: &OverflowTest, term_is_large: Value) {
    let graph = &mut body.graph;
    let replace = |item: Item| match item {
        Item::Exit(exit) if graph.cone([exit.when]).contains(&found.test) => {
            let others = graph.replace(exit.when, found.test, found.usual);
            if exit.kind != ExitKind::Latch {
                return vec![Item::Exit(Exit { when: graph.or(others, term_is_large), ..exit })];
            }
            // A large term ends the vector code, but as a part of the latch it would end the loop.
            let miss = Exit { when: term_is_large, kind: ExitKind::Early, ..exit };
            vec![Item::Exit(miss), Item::Exit(Exit { when: others, ..exit })]
        }
        other => vec![other],
    };
    body.lp.body = body.lp.body.drain(..).flat_map(replace).collect();
}

/// Whether a value fits an integer of this many bits.
fn is_small(graph: &mut Graph, value: Value, bits: u32, is_signed: bool) -> Value {
    let raised = if is_signed { graph.with(Binary::Add, value, 1i64 << (bits - 1)) } else { value };
    let excess = graph.with(Binary::LShr, raised, bits);
    graph.equals(excess, 0)
}
