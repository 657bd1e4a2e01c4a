//! The ends of loops whose latches give no count.
//!
//! `while (at < end && made < room) out[made++] = ...;` has one exit that counts, so it runs at most `room` iterations.
//! The probe watches the other, and the original runs the iteration that leaves.

use super::Source;
use crate::analysis::poly::Poly;
use crate::ir::form::{ExitKind, Loop};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Binary;

/// A root that nothing bounds is left to the original after this many iterations.
const MOST_ITERATIONS: i64 = 1 << 30;

/// What ends the root.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Latch,
    /// This condition does, unless another exit is taken first.
    Limit(Value),
    Unknown,
}

/// The last iteration that the root may reach.
pub(super) fn bound_root(source: &mut Source, root: &Loop) -> Poly {
    let last = counted_exit(source, root).unwrap_or_else(|| {
        source.end = End::Unknown;
        // As an atom, it is not mistaken for a trip count to plan for.
        source.graph.int(MOST_ITERATIONS).into()
    });
    source.guards.counters.push((root.counter, &last - 1));
    last
}

fn counted_exit(source: &mut Source, root: &Loop) -> Option<Poly> {
    for exit in root.exits().filter(|exit| exit.kind != ExitKind::Fatal) {
        for way_out in source.graph.parts(exit.when, Binary::Or) {
            if let Some(last) = source.affine.first_exit(&mut source.graph, way_out, root.counter) {
                source.end = End::Limit(way_out);
                source.needs.extend(last.needs);
                return Some(last.poly);
            }
        }
    }
    None
}

/// Spells `a || !a && b`, as a loop with a `break` has its exit, `a || b`. Emission can then test the two apart.
pub(super) fn ways_out(graph: &mut Graph, exit: Value) -> Value {
    let ways_out = graph.parts(exit, Binary::Or);
    let mut stays = Vec::new();
    let mut any = graph.truth(false);
    for way_out in ways_out {
        let mut conditions = graph.parts(way_out, Binary::And);
        conditions.retain(|condition| !stays.contains(condition));
        let way_out = graph.all(conditions);
        stays.push(graph.not(way_out));
        any = graph.or(any, way_out);
    }
    any
}
