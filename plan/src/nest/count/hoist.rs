//! Moves the loads of bounds and pointers into the prelude.
//!
//! `for (j = 0; j < this->columns; j++) y[j] = 0;` loads its bound in every iteration, since a store might change it.
//! Loaded once, it is a symbol like any other, and a guard keeps the stores away from it.

use itertools::Itertools;

use super::Source;
use crate::analysis::alias::Aliases;
use crate::ir::form::{Access, ExitKind, Item, Loop};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::refusal::Refusal;
use crate::rewrite::prelude::Hoist;

pub(super) fn hoist_symbols(source: &mut Source, aliases: &Aliases) -> Result<(), Refusal> {
    while let Some((load, symbol)) = hoist_one(source, aliases) {
        source.graph.budget.spend(source.graph.size().into())?;
        remove_load(&mut source.root, load);
        source.substitute(Substitution::from_iter([(load, symbol)]));
    }
    Ok(())
}

/// The leaf of a load that has been added to the prelude, and the leaf that it has there.
fn hoist_one(source: &mut Source, aliases: &Aliases) -> Option<(Value, Value)> {
    let steering = steering_leaves(&source.graph, &source.root);
    let always = source.graph.truth(true);
    let mut accesses = Vec::new();
    collect_unchecked(&mut source.graph, &source.root, always, &mut accesses);
    for (position, &load) in accesses.iter().enumerate() {
        if load.is_store || !steering.contains(&load.value) {
            continue;
        }
        if source.affine.varies(&source.graph, load.address) || source.affine.varies(&source.graph, load.when) {
            continue;
        }
        let stores = accesses[..position].iter().filter(|access| access.is_store);
        let stores_above = stores.map(|store| store.origin).collect_vec();
        // The address is the source's own value, and nothing has been assumed yet.
        let hoist = Hoist { load, needs: &[], versions: &[], stores_above: &stores_above };
        if let Some(symbol) = source.prelude.hoist(&mut source.graph, source.affine.variance(), aliases, &hoist) {
            return Some((load.value, symbol));
        }
    }
    None
}

/// The leaves that addresses, exits and the guards of loops are computed from.
pub(super) fn steering_leaves(graph: &Graph, root: &Loop) -> Vec<Value> {
    let mut steered = Vec::new();
    for lp in root.loops() {
        steered.push(lp.guard);
        steered.extend(lp.accesses().map(|access| access.address));
        steered.extend(lp.exits().map(|exit| exit.when));
    }
    graph.leaves(steered)
}

/// Collects the accesses above the first bounds check, in source order, with the guards of their loops added to their
/// conditions. Returns whether there is no such check in the loop.
fn collect_unchecked(graph: &mut Graph, lp: &Loop, is_reached: Value, accesses: &mut Vec<Access>) -> bool {
    let is_entered = graph.and(is_reached, lp.guard);
    for item in &lp.body {
        let is_unchecked = match item {
            Item::Access(access) => {
                accesses.push(Access { when: graph.and(is_entered, access.when), ..*access });
                true
            }
            Item::Loop(inner) => collect_unchecked(graph, inner, is_entered, accesses),
            Item::Exit(exit) => exit.kind == ExitKind::Latch,
            Item::Call(_) => true,
        };
        if !is_unchecked {
            return false;
        }
    }
    true
}

fn remove_load(lp: &mut Loop, leaf: Value) {
    lp.body.retain(|item| !matches!(item, Item::Access(access) if !access.is_store && access.value == leaf));
    for item in &mut lp.body {
        if let Item::Loop(inner) = item {
            remove_load(inner, leaf);
        }
    }
}
