//! Moves the loads of bounds and pointers into the prelude.
//!
//! `for (j = 0; j < this->columns; j++) y[j] = 0;` loads its bound in every iteration, since a store might change it.
//! Loaded once, it is a symbol like any other, and a guard keeps the stores away from it.
//!
//! In Fortran's `if (c(j) /= 0) then; do i = 1, m`, the argument `m` is loaded only under the condition. A nest that looks
//! ahead expects that to hold, so it loads `c(1)` and then `m`, and leaves the call to the original if `c(1)` is zero.

use itertools::Itertools;

use super::Source;
use crate::analysis::alias::Aliases;
use crate::analysis::poly::Poly;
use crate::ir::form::{Access, ExitKind, Item, Loop};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::Cast;
use crate::ir::types::Scalar;
use crate::refusal::Refusal;
use crate::rewrite::prelude::Hoist;

pub(super) fn hoist_symbols(source: &mut Source, aliases: &Aliases, looks_ahead: bool) -> Result<(), Refusal> {
    while let Some((load, symbol)) = hoist_one(source, aliases, looks_ahead) {
        source.graph.budget.spend(source.graph.size().into())?;
        remove_load(&mut source.root, load);
        source.substitute(Substitution::from_iter([(load, symbol)]));
    }
    Ok(())
}

/// The leaf of a load that has been added to the prelude, and the leaf that it has there.
fn hoist_one(source: &mut Source, aliases: &Aliases, looks_ahead: bool) -> Option<(Value, Value)> {
    let steering = steering_leaves(&source.graph, &source.root);
    let always = source.graph.truth(true);
    let mut accesses = Vec::new();
    collect_unchecked(&mut source.graph, &source.root, always, &mut accesses);
    for (position, &load) in accesses.iter().enumerate() {
        if load.is_store || !steering.contains(&load.value) {
            continue;
        }
        if source.affine.varies(&source.graph, load.address) {
            continue;
        }
        let symbol = if !source.affine.varies(&source.graph, load.when) {
            add_to_prelude(source, aliases, load, &accesses[..position])
        } else if looks_ahead {
            hoist_from_first_iteration(source, aliases, load, &accesses[..position])
        } else {
            None
        };
        if let Some(symbol) = symbol {
            return Some((load.value, symbol));
        }
    }
    None
}

/// `above` are the accesses that the source has above the load.
fn add_to_prelude(source: &mut Source, aliases: &Aliases, load: Access, above: &[Access]) -> Option<Value> {
    let stores_above = above.iter().filter(|access| access.is_store).map(|store| store.origin).collect_vec();
    // The address is the source's own value, and nothing has been assumed yet.
    let hoist = Hoist { load, needs: &[], versions: &[], stores_above: &stores_above };
    source.prelude.hoist(&mut source.graph, source.affine.variance(), aliases, &hoist)
}

/// Makes a conditional load as the root's first iteration would, and assumes that it does.
fn hoist_from_first_iteration(source: &mut Source, aliases: &Aliases, load: Access, above: &[Access]) -> Option<Value> {
    let before = source.prelude.clone();
    let hoisted = condition_at_first(source, aliases, load.when, above)
        .and_then(|when| Some((add_to_prelude(source, aliases, Access { when, ..load }, above)?, when)));
    let Some((symbol, when)) = hoisted else {
        source.prelude = before;
        return None;
    };
    let is_made = source.graph.cast(Cast::ZExt, when, Scalar::I64);
    source.needs.push(&Poly::from(is_made) - 1);
    Some(symbol)
}

/// A condition as it is in the root's first iteration. The loads that it needs go into the prelude.
fn condition_at_first(source: &mut Source, aliases: &Aliases, condition: Value, above: &[Access]) -> Option<Value> {
    let mut at_first: Substitution = source.root.carried.iter().map(|carried| (carried.phi, carried.init)).collect();
    at_first.insert(source.root.counter, source.graph.int(0));
    let leaves = source.graph.leaves([condition]);
    for (position, &tested) in above.iter().enumerate() {
        if !tested.is_store && leaves.contains(&tested.value) {
            let mut first = tested;
            first.substitute(&mut source.graph, &mut at_first.clone());
            at_first.insert(tested.value, add_to_prelude(source, aliases, first, &above[..position])?);
            source.affine = source.analyse();
        }
    }
    Some(source.graph.substitute(condition, &mut at_first))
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
