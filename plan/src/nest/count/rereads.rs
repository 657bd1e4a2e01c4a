//! Assumes that a bound or a pointer which LLVM carries from one load of it to the next never changes.
//!
//! ```c
//! for (x = 0; x < image->width; x++) out[x] = pixels[y * image->width + x];
//! ```
//!
//! A store of a byte might change `width`. LLVM loads it before the loop and again after each store, and carries it into
//! the next iteration. If the prelude can make those later loads, and a guard finds them equal to the first, then the
//! carried value is an invariant.
//!
//! The prelude runs before that guard, so it may not rest on the assumption. It sees a carried value as its first value,
//! which is right in the first iteration in any case. The results of loops are replaced only once it is complete.

use itertools::Itertools;

use super::{Source, hoist, steering};
use crate::analysis::alias::Aliases;
use crate::analysis::poly::Poly;
use crate::ir::form::{Carried, Item, Loop};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::Cast;
use crate::ir::types::Scalar;
use crate::refusal::Refusal;

/// Fills the prelude, with the assumption if guards can confirm it, and otherwise without.
pub(super) fn hoist_symbols(source: &mut Source, aliases: &Aliases, looks_ahead: bool) -> Result<(), Refusal> {
    let held = held_leaves(&source.graph, &source.root);
    if !held.is_empty() {
        let root = source.root.clone();
        let prelude = source.prelude.clone();
        let needs = source.needs.clone();
        replace_held(source, &held, first_values);
        source.rereads = later_values(source, &held);
        hoist::hoist_symbols(source, aliases, looks_ahead)?;
        replace_held(source, &held, all_results);
        if confirm(source, &held) {
            return Ok(());
        }
        source.root = root;
        source.prelude = prelude;
        source.needs = needs;
        source.rereads.clear();
        source.substitute(Substitution::default());
    }
    hoist::hoist_symbols(source, aliases, looks_ahead)
}

/// The steering carried values and results of loops that only ever hold what was loaded from fixed addresses.
fn held_leaves(graph: &Graph, root: &Loop) -> Vec<Value> {
    let steering = steering::leaves(graph, root);
    let phis = all_carried(root).into_iter().map(|carried| carried.phi);
    let mut held = phis.chain(all_results(root).into_iter().map(|(after, _)| after)).collect_vec();
    held.retain(|leaf| {
        steering.contains(leaf) && graph.scalar(*leaf) != Scalar::Bool && !graph.scalar(*leaf).is_float()
    });
    while let Some(position) = held.iter().position(|&leaf| !is_held(graph, root, &held, leaf)) {
        held.remove(position);
    }
    if all_carried(root).iter().any(|carried| held.contains(&carried.phi)) { held } else { Vec::new() }
}

/// Whether a leaf is held, provided that the others are.
fn is_held(graph: &Graph, root: &Loop, held: &[Value], leaf: Value) -> bool {
    let carried = all_carried(root);
    let is_fresh = |arm: Value| {
        let is_result = held.contains(&arm) && !carried.iter().any(|each| each.phi == arm);
        is_result || is_fixed_load(graph, root, arm)
    };
    if let Some(own) = carried.iter().find(|each| each.phi == leaf) {
        return is_fixed(graph, root, held, own.init)
            && arms(graph, own.next).into_iter().all(|arm| arm == leaf || is_fresh(arm));
    }
    all_results(root).into_iter().any(|(after, inside)| {
        let is_next = carried.iter().any(|each| each.next == inside && held.contains(&each.phi));
        after == leaf && (is_next || is_fresh(inside))
    })
}

fn is_fixed(graph: &Graph, root: &Loop, held: &[Value], value: Value) -> bool {
    graph.leaves([value]).into_iter().all(|leaf| held.contains(&leaf) || is_fixed_load(graph, root, leaf))
}

/// Its address may not rest on a held leaf: `p = p->next` moves on, and the prelude would follow it before any guard.
fn is_fixed_load(graph: &Graph, root: &Loop, leaf: Value) -> bool {
    let mut loads = root.loops().into_iter().flat_map(Loop::accesses).filter(|access| !access.is_store);
    let load = loads.find(|load| load.value == leaf);
    load.is_some_and(|load| graph.budget.spend(1).is_ok() && is_fixed(graph, root, &[], load.address))
}

/// The values that a tree of selects chooses from.
fn arms(graph: &Graph, value: Value) -> Vec<Value> {
    let mut seen = vec![value];
    let mut next = 0;
    while let Some(&choice) = seen.get(next) {
        if let Some((_, yes, no)) = graph.as_select(choice) {
            seen = seen.into_iter().chain([yes, no]).unique().collect();
        }
        next += 1;
    }
    seen.retain(|&arm| graph.as_select(arm).is_none());
    seen
}

/// Replaces each held leaf that `pairs` lists. Nothing reads it afterwards, but its loop still lists it.
fn replace_held(source: &mut Source, held: &[Value], pairs: fn(&Loop) -> Vec<(Value, Value)>) {
    for &leaf in held {
        let replacement = pairs(&source.root).into_iter().filter(|&(own, _)| own == leaf);
        source.root.substitute(&mut source.graph, &mut replacement.collect());
    }
    source.substitute(Substitution::default());
}

/// What the held leaves may hold after an iteration.
fn later_values(source: &Source, held: &[Value]) -> Vec<Value> {
    let nexts = held_carried(&source.root, held).into_iter().map(|carried| carried.next);
    let results = all_results(&source.root).into_iter().filter(|(after, _)| held.contains(after));
    nexts.chain(results.map(|(_, inside)| inside)).flat_map(|value| arms(&source.graph, value)).collect()
}

/// Adds the guards. Where a load of the prelude has to equal a first value, that value takes its place.
fn confirm(source: &mut Source, held: &[Value]) -> bool {
    let mut equals = Substitution::default();
    for Carried { init, next, .. } in held_carried(&source.root, held) {
        let arms = arms(&source.graph, next);
        if arms.iter().chain([&init]).any(|&value| source.affine.varies(&source.graph, value)) {
            return false;
        }
        for arm in arms.into_iter().filter(|&arm| arm != init) {
            let is_equal = source.graph.identical(arm, init);
            let is_equal = source.graph.cast(Cast::ZExt, is_equal, Scalar::I64);
            source.needs.push(&Poly::from(is_equal) - 1);
            if source.prelude.leaves().contains(&arm) {
                equals.entry(arm).or_insert(init);
            }
        }
    }
    source.substitute(equals);
    let is_fixed = |value: Value| !source.affine.varies(&source.graph, value);
    if !all_results(&source.root).into_iter().all(|(after, inside)| !held.contains(&after) || is_fixed(inside)) {
        return false;
    }
    // The original takes the root's values over, so those stay.
    for carried in source.root.carried.iter_mut().filter(|carried| held.contains(&carried.phi)) {
        carried.next = carried.phi;
    }
    remove_from_inner_loops(&mut source.root, held);
    source.substitute(Substitution::default());
    true
}

fn remove_from_inner_loops(lp: &mut Loop, held: &[Value]) {
    for item in &mut lp.body {
        if let Item::Loop(inner) = item {
            inner.carried.retain(|carried| !held.contains(&carried.phi));
            inner.results.retain(|(after, _)| !held.contains(after));
            remove_from_inner_loops(inner, held);
        }
    }
}

fn all_carried(root: &Loop) -> Vec<Carried> {
    root.loops().into_iter().flat_map(|lp| lp.carried.clone()).collect()
}

fn held_carried(root: &Loop, held: &[Value]) -> Vec<Carried> {
    all_carried(root).into_iter().filter(|carried| held.contains(&carried.phi)).collect()
}

/// Each carried value, with what it starts from.
fn first_values(root: &Loop) -> Vec<(Value, Value)> {
    all_carried(root).into_iter().map(|carried| (carried.phi, carried.init)).collect()
}

/// Each value after a loop, with the one inside it that it stands for.
fn all_results(root: &Loop) -> Vec<(Value, Value)> {
    root.loops().into_iter().flat_map(|lp| lp.results.clone()).collect()
}
