//! Replaces the overflow test of a running total by a test of its terms, so that no lane needs the total.
//!
//! ```text
//! for (i = 0; i < n; i++) if (__builtin_add_overflow(sum, x[i], &sum)) return false;
//! ```
//!
//! If an episode starts from a sum in the inner half of its range, and its terms together stay within the other half,
//! nothing overflows. So a step misses where a term is large, and the sum is a plain reduction.

use crate::analysis::poly::Poly;
use crate::carry::body::Body;
use crate::cost::carry::LONGEST_OPEN_EPISODE;
use crate::ir::form::{Carried, Item};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Compare};
use crate::ir::types::Scalar;

/// The comparison with which a loop tests one of its totals.
struct OverflowTest {
    test: Value,
    term: Value,
    is_signed: bool,
}

pub fn assume(body: &mut Body) {
    let mut affine = body.affine();
    for total in body.states(&mut affine) {
        // The terms of a narrower total would have to be tiny.
        if !matches!(body.graph.scalar(total.phi), Scalar::I32 | Scalar::I64) || has_other_readers(body, total) {
            continue;
        }
        if let Some(found) = find_test(body, total) {
            replace_test(body, total, &found);
        }
    }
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
    let op = if graph.as_binary(changed, Binary::Add).is_some() { Binary::Add } else { Binary::Sub };
    let (a, b) = graph.as_binary(changed, op)?;
    let term = if a == total.phi { b } else { a };
    let is_total = a == total.phi || b == total.phi && op == Binary::Add;
    if !is_total || graph.leaves([term]).contains(&total.phi) {
        return None;
    }
    let mut spellings = vec![(graph.overflows(op, true, a, b)?, true)];
    if op == Binary::Add {
        let sum = graph.add(a, b);
        spellings.extend([a, b].map(|operand| (graph.compare(Compare::UnsignedLess, sum, operand), false)));
    }
    let tested = graph.cone(body.lp.exits().map(|exit| exit.when));
    let (test, is_signed) = spellings.into_iter().find(|(test, _)| tested.contains(test))?;
    Some(OverflowTest { test, term, is_signed })
}

fn replace_test(body: &mut Body, total: Carried, &OverflowTest { test, term, is_signed }: &OverflowTest) {
    let graph = &mut body.graph;
    let half_bits = graph.scalar(total.phi).bits() - 1;
    let starts_small = is_small(graph, total.init, half_bits, is_signed);
    let term_is_small = is_small(graph, term, half_bits - LONGEST_OPEN_EPISODE.ilog2(), is_signed);
    let term_is_large = graph.not(term_is_small);
    let never = graph.truth(false);
    for item in &mut body.lp.body {
        if let Item::Exit(exit) = item
            && graph.cone([exit.when]).contains(&test)
        {
            let others = graph.replace(exit.when, test, never);
            exit.when = graph.or(others, term_is_large);
        }
    }
    body.assumptions.passing.push(starts_small);
    body.assumptions.needs.push(&-&Poly::from(body.lp.counter) + i128::from(LONGEST_OPEN_EPISODE - 1));
}

/// Whether a value fits an integer of this many bits.
fn is_small(graph: &mut Graph, value: Value, bits: u32, is_signed: bool) -> Value {
    let raised = if is_signed { graph.with(Binary::Add, value, 1i64 << (bits - 1)) } else { value };
    let excess = graph.with(Binary::LShr, raised, bits);
    graph.equals(excess, 0)
}
