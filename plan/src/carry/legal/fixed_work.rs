//! Refuses floating-point work that is the same in every step, if the source might never do it.
//!
//! ```c
//! for (i = 0; i < n; i++) { if (x[i] < 0) abort(); y[i] = x[i] * (s->total / s->step); }
//! ```
//!
//! Once both fields are in registers, the quotient would be computed before the first step. It could then raise a flag in
//! a call that never divides. The same goes for a quotient that an assumption has made fixed, since it would be computed
//! above the test of that assumption.

use rustc_hash::FxHashSet;

use super::exits::Exits;
use crate::analysis::variance::{LoopTree, Variance};
use crate::carry::body::{Assumptions, Body};
use crate::environment::may_raise;
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Value};
use crate::refusal::Refusal;

/// Whether a call can get past the dispatch, and yet the source never run the iterations that a step stands for.
pub fn is_hazardous(body: &Body, exits: &Exits) -> bool {
    let Assumptions { versioning, lasting, passing, doubts, limits, .. } = &body.assumptions;
    let tests = [versioning.tests(), lasting, passing, doubts, limits];
    !exits.checked.is_empty() || tests.iter().any(|tests| !tests.is_empty())
}

/// Finds what LLVM could hoist. Emission also looks for what the plan itself does, as where two counters cancel.
pub fn check(body: &Body, exits: &Exits, variance: &Variance) -> Result<(), Refusal> {
    if !is_hazardous(body, exits) {
        return Ok(());
    }
    let graph = &body.graph;
    let moving = moving_leaves(body);
    let variance = variance.with_fixed(body.lp.own_definitions().into_iter().filter(|leaf| !moving.contains(leaf)));
    let is_fixed = |value: Value| variance.covers(graph, value) && !variance.varies(graph, value);

    // Rewrites keep values in many places, so this looks at every operation that has ever been made.
    let mut raisers = (0..graph.size()).map(Value).filter(|&value| may_raise(&graph[value].op));
    let mut pure_calls = body.lp.calls().filter(|call| !call.sets_errno);
    if raisers.any(is_fixed) || pure_calls.any(|call| call.args.iter().copied().all(is_fixed)) {
        return Err(Refusal::EarlyFlag);
    }
    Ok(())
}

/// The leaves that LLVM cannot find to be fixed. A state that only takes on fixed values is not among them.
fn moving_leaves(body: &Body) -> FxHashSet<Value> {
    let Body { graph, lp, .. } = body;
    let mut made_from = Vec::new();
    made_from.extend(lp.carried.iter().map(|carried| (carried.phi, graph.leaves([carried.next]))));
    made_from.extend(body.loads().map(|load| (load.value, graph.leaves([load.address]))));
    made_from.extend(lp.calls().filter_map(|call| Some((call.result?, graph.leaves(call.args.iter().copied())))));

    let mut moving = FxHashSet::from_iter([lp.counter]);
    moving.extend(lp.carried.iter().filter(|carried| moves_itself(graph, carried)).map(|carried| carried.phi));
    loop {
        let moved = made_from.extract_if(.., |(_, sources)| sources.iter().any(|source| moving.contains(source)));
        let moved: Vec<_> = moved.map(|(leaf, _)| leaf).collect();
        if moved.is_empty() {
            return moving;
        }
        moving.extend(moved);
    }
}

/// Whether each value is computed from the one before it, as an induction's is.
fn moves_itself(graph: &Graph, carried: &Carried) -> bool {
    let may_be_kept = carried.next == carried.phi || graph.as_select(carried.next).is_some();
    !may_be_kept && graph.leaves([carried.next]).contains(&carried.phi)
}
