//! What copies and lanes require of a tree apart from its memory: of its inner loops, carried values and calls.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::ir::form::{Carried, JamHint};
use crate::ir::graph::{Graph, Reach, Value};
use crate::ir::op::{Binary, Op};
use crate::ir::types::Scalar;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Loop, Statement};
use crate::nest::tree::Tree;
use crate::refusal::Refusal;

/// Whether this many iterations of the root can share its inner loops.
pub fn check_copies(nest: &Nest, tree: &Tree, copies: u32) -> Result<(), Refusal> {
    let root = &tree.root;
    check_count(tree, root, copies)?;
    check_may_abandon_step(nest, root)?;
    // Where copies disagree on a guard they run that loop in turn. A probe may do away with the guard, so it is tried first.
    let may_diverge = |inner: &Loop| nest.probe.is_some() && inner.until.is_none() && !tree.is_fill(inner);
    if root.loops().into_iter().any(|inner| tree.is_divergent(inner) && !may_diverge(inner)) {
        return Err(Refusal::DivergentLoop);
    }
    for inner in root.loops() {
        check_may_repeat_last_iteration(inner)?;
    }
    // Values pass between copies only where these run one after another: in the first segment, and in the last.
    let (_, late) = tree.early_and_late_carried(nest);
    if !has_segments_for_copies(root) {
        return Err(Refusal::NotCandidate);
    }
    let used_together = nest.graph.leaves(above_last_segment(root).iter().flat_map(Statement::values));
    if let Some(carried) = late.iter().find(|carried| used_together.contains(&carried.phi)) {
        return Err(Refusal::CarriedThroughNest(carried.origin));
    }
    check_errno_order(root)
}

/// Whether this many iterations of a loop can run in lanes.
pub fn check_lanes(nest: &Nest, tree: &Tree, lp: &Loop, width: u32) -> Result<(), Refusal> {
    if let Some(carried) = lp.carried.iter().find(|carried| !is_integer_sum(&nest.graph, lp, carried)) {
        return Err(Refusal::CarriedThroughNest(carried.origin));
    }
    if lp.until.is_some()
        || lp.results.iter().any(|result| lp.carried.iter().all(|carried| carried.next != result.inside))
    {
        return Err(Refusal::NotCandidate);
    }
    check_count(tree, lp, width)?;
    check_may_abandon_step(nest, &tree.root)?;
    check_widening(nest, tree, lp, lp)
}

/// The copies of a register tile share their loads, so in each loop inside its lanes they must have the same active lanes.
pub fn check_tile(tree: &Tree, lp: &Loop) -> Result<(), Refusal> {
    if lp.loops()[1..].iter().any(|inner| tree.is_divergent(inner)) { Err(Refusal::DivergentLoop) } else { Ok(()) }
}

/// Whether the body of `lp` can run in lanes that come from the iterations of `source`.
///
/// An inner loop that only some lanes enter is no obstacle: the others are inactive in it.
pub fn check_widening(nest: &Nest, tree: &Tree, lp: &Loop, source: &Loop) -> Result<(), Refusal> {
    if let Some(call) = lp.calls().find(|call| call.result.is_some() && !call.is_rare) {
        return Err(Refusal::ScalarCall(call.origin));
    }
    let loops = lp.loops();
    let jams_against_pragma = !source.is_innermost() && source.hints.jam == JamHint::Forbidden;
    if jams_against_pragma || loops.iter().any(|each| each.hints.no_vectors || each.bulk) {
        return Err(Refusal::Disabled("a pragma forbids vectors"));
    }
    let may_differ = |atom| atom == source.counter || !tree.is_counter(atom) && tree.changes_in(nest, source, [atom]);
    if loops[1..].iter().any(|inner| inner.trips.atoms().any(may_differ)) {
        return Err(Refusal::DivergentLoop);
    }
    loops.into_iter().try_for_each(check_may_repeat_last_iteration)
}

/// If a check fails, the original runs the step again, so nothing may have happened in it. All inner loops, with their
/// tails, then come before any copy's stores, and must not depend on those.
fn check_may_abandon_step(nest: &Nest, root: &Loop) -> Result<(), Refusal> {
    let Some(&(watched, _)) = nest.probe.iter().flat_map(|probe| &probe.watched).next() else { return Ok(()) };
    let above = Loop { body: above_last_segment(root).to_vec(), ..root.clone() };
    let stores = root.accesses().filter(|access| access.is_store).collect_vec();
    let is_stored_to = |access: &Access| stores.iter().any(|store| store.family == access.family);
    let is_safe = !root.last_segment().iter().filter_map(Statement::as_loop).any(Loop::has_checks)
        && above.accesses().all(|access| !access.is_store)
        && above.calls().all(|call| !call.sets_errno)
        && !above.children().flat_map(Loop::accesses).any(is_stored_to);
    if !is_safe {
        return Err(Refusal::UnboundedLoad(watched));
    }
    check_stale_values_do_not_steer(nest, root)
}

/// The later copies read before a store is checked. A stale value must not lead them to any other address.
///
/// Nothing may be stored above the last segment, since this does not follow values through memory.
fn check_stale_values_do_not_steer(nest: &Nest, root: &Loop) -> Result<(), Refusal> {
    let Some(probe) = nest.probe.as_ref().filter(|probe| !probe.stale_families.is_empty()) else { return Ok(()) };
    let steering = leaves_that_steer_shared_loops(nest, root);
    let mut loads = root.accesses().filter(|load| !load.is_store && steering.contains(&load.value));
    match loads.find_map(|load| probe.stale_families.get(&load.family)) {
        Some(&store) => Err(Refusal::Scatter(store)),
        None => Ok(()),
    }
}

/// The leaves that decide what is read or called, and how often, down to the end of the root's last shared loop.
fn leaves_that_steer_shared_loops(nest: &Nest, root: &Loop) -> FxHashSet<Value> {
    let end = root.body.iter().rposition(Statement::is_shared_loop).map_or(0, |last| last + 1);
    let shared = Loop { body: root.body[..end].to_vec(), ..root.clone() };
    let mut steered = Vec::from_iter(shared.accesses().flat_map(|access| access.address.atoms().chain([access.when])));
    for lp in shared.loops() {
        steered.extend(lp.trips.atoms().chain(lp.until).chain([lp.guard]));
        // A function that touches no memory may still trap on a stale argument.
        for statement in &lp.body {
            if let Statement::Call(call) = statement {
                steered.extend(call.operands());
            }
        }
    }
    let mut steering = FxHashSet::default();
    let mut pending = nest.graph.leaves(steered);
    while let Some(leaf) = pending.pop() {
        if steering.insert(leaf) {
            pending.extend(nest.graph.leaves(root.loops().into_iter().flat_map(|lp| lp.sources_of(leaf))));
        }
    }
    steering
}

/// Checks and late carried values are emitted below a shared loop, and loops run in turn only in the last segment.
fn has_segments_for_copies(root: &Loop) -> bool {
    let mut upper_loops = above_last_segment(root).iter().filter_map(Statement::as_loop);
    root.body.iter().any(Statement::is_shared_loop) && upper_loops.all(|lp| !lp.runs_in_turn)
}

fn above_last_segment(lp: &Loop) -> &[Statement] {
    &lp.body[..lp.body.len() - lp.last_segment().len()]
}

/// A lane or copy that is through with a loop without a count repeats its last iteration until all are.
fn check_may_repeat_last_iteration(lp: &Loop) -> Result<(), Refusal> {
    if lp.until.is_none() {
        return Ok(());
    }
    if let Some(call) = lp.calls().find(|call| call.result.is_some()) {
        return Err(Refusal::ScalarCall(call.origin));
    }
    match lp.accesses().find(|access| access.is_store) {
        Some(store) => {
            Err(Refusal::Unsupported { what: "a store in an inner loop that has no count", at: store.origin })
        }
        None => Ok(()),
    }
}

/// Whether an innermost loop only adds to an integer, and nothing in it reads the sum. Each lane can then have its own.
fn is_integer_sum(graph: &Graph, lp: &Loop, sum: &Carried) -> bool {
    let scalar = graph.scalar(sum.phi);
    let mut from_sum = Reach::from([sum.phi]);
    let other_updates = lp.carried.iter().filter(|other| other.phi != sum.phi).map(|other| other.next);
    let mut other_uses = lp.body.iter().flat_map(Statement::values).chain(other_updates);
    if !lp.is_innermost()
        || scalar.is_float()
        || scalar == Scalar::Bool
        || graph.pointers.contains(&sum.phi)
        || !from_sum.includes(graph, sum.next)
        || other_uses.any(|value| from_sum.includes(graph, value))
    {
        return false;
    }
    graph.cone([sum.next]).into_iter().all(|value| {
        let has_sum = graph[value].args.iter().map(|&arg| from_sum.includes(graph, arg)).collect_vec();
        match (&graph[value].op, &has_sum[..]) {
            (Op::Binary(Binary::Add, _), [true, false] | [false, true])
            | (Op::Binary(Binary::Sub, _), [true, false])
            | (Op::Select, [false, true, true]) => true,
            _ => !has_sum.contains(&true),
        }
    })
}

fn check_count(tree: &Tree, lp: &Loop, together: u32) -> Result<(), Refusal> {
    let least = together + tree.iterations_left_to_original(lp);
    if lp.trips.as_constant().is_some_and(|trips| trips < least.into()) { Err(Refusal::TooShort) } else { Ok(()) }
}

/// Which call sets `errno` last must not change. Calls keep their order if all stand in one segment of the root, and
/// the order does not matter if none has a result, since those all set the same code.
fn check_errno_order(root: &Loop) -> Result<(), Refusal> {
    let setters = root.calls().filter(|call| call.sets_errno).collect_vec();
    let has_all_setters = |segment: &[Statement]| {
        segment.iter().filter_map(Statement::as_call).filter(|call| call.sets_errno).count() == setters.len()
    };
    match setters.iter().find(|call| call.result.is_some()) {
        Some(call) if !root.body.split(Statement::is_loop).any(has_all_setters) => {
            Err(Refusal::ScalarCall(call.origin))
        }
        _ => Ok(()),
    }
}
