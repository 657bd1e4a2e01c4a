//! Finds the loads that steer a nest, and moves each out of the inner loops in which it does not change.
//!
//! With rows of bytes, `for (j...) row[i][j] = 0;` loads `row[i]` again after every store. Loaded once in each
//! iteration of `i`, it is something that the probe can test, and a guard keeps the stores away from it.

use rustc_hash::FxHashSet;

use super::Source;
use crate::analysis::alias::Aliases;
use crate::analysis::logic::Logic;
use crate::analysis::variance::Variance;
use crate::ir::form::{Access, Item, Loop, Origin};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::refusal::Refusal;

/// The leaves that addresses, exits and the guards of loops depend on, also by way of carried values.
pub(super) fn leaves(graph: &Graph, root: &Loop) -> FxHashSet<Value> {
    let loops = root.loops();
    let mut steering = FxHashSet::default();
    let mut pending = super::hoist::steering_leaves(graph, root);
    while let Some(leaf) = pending.pop() {
        if !steering.insert(leaf) {
            continue;
        }
        let mut operands = Vec::new();
        for lp in &loops {
            let carried = lp.carried.iter().filter(|carried| carried.phi == leaf);
            operands.extend(carried.flat_map(|carried| [carried.init, carried.next]));
            operands.extend(lp.results.iter().filter(|result| result.0 == leaf).map(|result| result.1));
            operands.extend(lp.accesses().filter(|load| !load.is_store && load.value == leaf).map(|load| load.when));
        }
        pending.extend(graph.leaves(operands));
    }
    steering
}

/// Returns the origins of the loads that now stand higher than the source has them, or serve for a lower one.
pub(super) fn move_loads_out(source: &mut Source, aliases: &Aliases) -> Result<Vec<Origin>, Refusal> {
    let steering = leaves(&source.graph, &source.root);
    let accesses = source.root.loops().into_iter().flat_map(|lp| lp.accesses());
    let stores = Vec::from_iter(accesses.filter(|access| access.is_store).map(|store| store.origin));
    let may_stand_for = |earlier: Origin, later: Origin| aliases.may_stand_for(earlier, later, &stores);
    let mut moved = Vec::new();
    loop {
        source.graph.budget.spend(source.graph.size().into())?;
        let mut replacements = Substitution::default();
        let Source { graph, root, affine, .. } = source;
        if let Some((earlier, later)) = remove_repeated_load(graph, root, &steering, &may_stand_for) {
            moved.push(earlier.origin);
            replacements.insert(later, earlier.value);
        } else if let Some(origin) = move_one_load(graph, affine.variance(), root, &steering) {
            moved.push(origin);
        } else {
            return Ok(moved);
        }
        source.substitute(replacements);
    }
}

fn as_steering_load(item: &Item, steering: &FxHashSet<Value>) -> Option<Access> {
    match *item {
        Item::Access(load) if !load.is_store && steering.contains(&load.value) => Some(load),
        _ => None,
    }
}

fn move_one_load(graph: &mut Graph, variance: &Variance, lp: &mut Loop, steering: &FxHashSet<Value>) -> Option<Origin> {
    for position in 0..lp.body.len() {
        let Item::Loop(inner) = &mut lp.body[position] else { continue };
        if let Some(origin) = move_one_load(graph, variance, inner, steering) {
            return Some(origin);
        }
        let mut loads =
            inner.body.iter().enumerate().filter_map(|(at, item)| Some((at, as_steering_load(item, steering)?)));
        let steady = loads.find(|(_, load)| !variance.changes_in(graph, inner.counter, [load.address, load.when]));
        if let Some((at, load)) = steady {
            inner.body.remove(at);
            let when = graph.and(inner.guard, load.when);
            lp.body.insert(position, Item::Access(Access { when, readable: false, ..load }));
            return Some(load.origin);
        }
    }
    None
}

/// Removes a load of what its loop has loaded before. Returns the earlier load, and the leaf of the one removed.
fn remove_repeated_load(
    graph: &Graph,
    lp: &mut Loop,
    steering: &FxHashSet<Value>,
    may_stand_for: &impl Fn(Origin, Origin) -> bool,
) -> Option<(Access, Value)> {
    for position in 0..lp.body.len() {
        if let Item::Loop(inner) = &mut lp.body[position]
            && let Some(found) = remove_repeated_load(graph, inner, steering, may_stand_for)
        {
            return Some(found);
        }
        let Some(later) = as_steering_load(&lp.body[position], steering) else { continue };
        let is_same = |earlier: &Access| {
            earlier.address == later.address
                && may_stand_for(earlier.origin, later.origin)
                && graph[earlier.value].ty == graph[later.value].ty
                && Logic::default().implies(graph, later.when, earlier.when)
        };
        if let Some(earlier) =
            lp.body[..position].iter().filter_map(|item| as_steering_load(item, steering)).find(is_same)
        {
            lp.body.remove(position);
            return Some((earlier, later.value));
        }
    }
    None
}
