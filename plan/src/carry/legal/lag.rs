//! A recurrence through memory, at a distance that is known only at run time.
//!
//! In `row[i] = delta[i] + (above[i] + row[i - bpp]) / 2;` each byte waits for one that has just been stored. Vectors
//! would be a pixel wide, and their operations take longer. So the plan stays scalar and in the source's order. It has a
//! loop for each short distance, which keeps the last values in registers.

use itertools::Itertools;

use super::Analysis;
use super::accesses::{Motion, VectorAccess};
use crate::carry::body::Role;
use crate::ir::graph::Value;
use crate::ir::op::Compare;

/// From further back, a store has time to reach the cache.
pub const LONGEST: u32 = 4;

#[derive(Clone, Copy)]
pub struct Lag {
    /// The leaf of the load that reads what the loop's one store has written.
    pub loaded: Value,
    /// In iterations.
    pub distance: Value,
    /// Whether that is from 1 to [`LONGEST`].
    pub is_short: Value,
}

/// The loop must be one that LLVM could vectorize if the distance were long.
pub fn find(analysis: &mut Analysis) -> Option<Lag> {
    let body = &analysis.body;
    let graph = &body.graph;
    let store = analysis.accesses.iter().filter(|access| access.is_store()).exactly_one().ok()?;
    let stride = store.site.address.coefficient(body.lp.counter).as_constant()?;
    let is_plain = |access: &VectorAccess| {
        access.role == Role::Live && access.motion == Motion::Direct && graph.is_true(access.site.when)
    };
    let only_computes =
        analysis.cycles.is_empty() && body.lp.calls().next().is_none() && body.assumptions.doubts.is_empty();
    if !only_computes || !is_plain(store) || stride.abs() < store.size().into() {
        return None;
    }

    let used = graph.leaves([store.source.value]);
    // A mere copy is mostly a few bytes of a match in a decompressor.
    let is_computed_from =
        |load: &&VectorAccess| used.contains(&load.source.value) && load.source.value != store.source.value;
    let loads = analysis.accesses.iter().filter(|load| is_plain(load) && load.site.scalar == store.site.scalar);
    let lagging = loads.filter(is_computed_from).filter_map(|load| {
        let distance = (&store.site.address - &load.site.address).divide_exactly(stride)?;
        let symbol = distance.atoms().exactly_one().ok()?;
        let is_count = distance == symbol.into() && !analysis.variance.varies(graph, symbol);
        is_count.then_some((load.source.value, distance))
    });
    let (loaded, distance) = lagging.exactly_one().ok()?;

    let graph = &mut analysis.body.graph;
    let distance = distance.materialize(graph);
    let [one, longest] = [1, LONGEST].map(|number| graph.int(number));
    let above_one = graph.sub(distance, one);
    Some(Lag { loaded, distance, is_short: graph.compare(Compare::UnsignedLess, above_one, longest) })
}
