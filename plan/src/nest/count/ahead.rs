//! Decides what the [probe](crate::nest::probe) can know, and which inner loops have a count even so.
//!
//! ```c
//! for (i = 0; i < n; i++) {
//!     for (e = start; e < end[i]; e++) s += value[e] * x[column[e]];
//!     start = end[i];
//! }
//! ```
//!
//! `end[i]` and `start` are known ahead, so the inner loop has a count. `column[e]` is not: finding it would take as long
//! as the nest itself. At first all that steers is taken to be known. What turns out to need more is dropped, until
//! nothing changes.

use rustc_hash::FxHashSet;

use super::{Source, steering};
use crate::ir::form::{Access, Item, Loop};
use crate::ir::graph::{Graph, Value};
use crate::refusal::Refusal;

pub(super) fn find_what_is_known(source: &mut Source) -> Result<(), Refusal> {
    let root = source.root.clone();
    let loads = loads_with_guards(&mut source.graph, &root);
    let steering = steering::leaves(&source.graph, &root);
    let candidates = loads.iter().map(|load| load.value).chain(root.carried.iter().map(|carried| carried.phi));
    source.known_ahead = candidates.filter(|leaf| steering.contains(leaf)).chain([root.counter]).collect();
    loop {
        source.graph.budget.spend(source.graph.size().into())?;
        source.affine = source.analyse();
        let uncounted =
            Vec::from_iter(root.loops()[1..].iter().filter(|lp| !has_count(source, lp)).map(|lp| lp.counter));
        let unknown = unknown_leaves(source, &root, &loads);
        if unknown.is_empty() && uncounted.len() == source.uncounted.len() {
            return Ok(());
        }
        source.uncounted = uncounted;
        source.known_ahead.retain(|leaf| !unknown.contains(leaf));
    }
}

/// The loads at every depth, with the guards of their loops added to their conditions.
pub(super) fn loads_with_guards(graph: &mut Graph, lp: &Loop) -> Vec<Access> {
    let mut loads = Vec::new();
    for item in &lp.body {
        match item {
            Item::Access(load) if !load.is_store => loads.push(*load),
            Item::Loop(inner) => loads.extend(loads_with_guards(graph, inner)),
            _ => {}
        }
    }
    for load in &mut loads {
        load.when = graph.and(lp.guard, load.when);
    }
    loads
}

fn has_count(source: &mut Source, lp: &Loop) -> bool {
    let Source { graph, affine, uncounted, .. } = source;
    let mut counts = |when| affine.first_exit(graph, when, lp.counter).is_some();
    !uncounted.contains(&lp.counter) && lp.exits().last().is_some_and(|latch| counts(latch.when))
}

/// The leaves that are taken to be known ahead, but cannot be.
fn unknown_leaves(source: &mut Source, root: &Loop, loads: &[Access]) -> Vec<Value> {
    let mut unknown = Vec::new();
    for carried in &root.carried {
        if source.known_ahead.contains(&carried.phi) && !can_compute(source, [carried.next]) {
            unknown.push(carried.phi);
        }
    }
    let mut too_costly = FxHashSet::default();
    for lp in &root.loops()[1..] {
        if source.uncounted.contains(&lp.counter) {
            too_costly.extend(lp.definitions());
        } else if lp.loops().len() == 1 {
            let loads = lp.accesses().filter(|access| !access.is_store);
            too_costly.extend(loads.filter(|load| moves_with_root(source, root, load.address)).map(|load| load.value));
        }
    }
    for load in loads {
        if source.known_ahead.contains(&load.value)
            && (too_costly.contains(&load.value) || !can_compute(source, [load.address, load.when]))
        {
            unknown.push(load.value);
        }
    }
    unknown
}

fn can_compute(source: &mut Source, values: impl IntoIterator<Item = Value>) -> bool {
    let Source { graph, affine, .. } = source;
    graph.leaves(values).into_iter().all(|leaf| {
        let poly = affine.of(graph, leaf).poly;
        affine.is_foreseeable(graph, &poly)
    })
}

/// A table that all of the root's iterations share is scanned only once for many of them.
fn moves_with_root(source: &mut Source, root: &Loop, address: Value) -> bool {
    let Source { graph, affine, .. } = source;
    let poly = affine.of(graph, address).poly;
    let is_inner_counter = |atom| atom != root.counter && affine.variance().is_counter(atom);
    poly.atoms().any(|atom| !is_inner_counter(atom) && affine.varies(graph, atom))
}
