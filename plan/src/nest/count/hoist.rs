//! Moves the loads of bounds and pointers into the prelude.
//!
//! `for (j = 0; j < this->columns; j++) y[j] = 0;` loads its bound in every iteration, since a store might change it.
//! Loaded once, it is a symbol like any other, and a guard keeps the stores away from it.
//!
//! The prelude may load only what the source does. A load that some iterations skip, or that stands below an exit, is
//! made if the first iteration makes it, and otherwise the call is left to the original:
//!
//! - `while (at < end) { use(s->table[at]); ... }` loads `s->table` if `at < end` holds at first.
//! - Fortran's `if (c(j) /= 0) then; do i = 1, m` loads the argument `m` only under the condition. A nest that looks
//!   ahead expects that to hold, so it loads `c(1)` and then `m`.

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

/// An access, with the guards of its loops added to its condition.
#[derive(Clone, Copy)]
struct Reached {
    access: Access,
    /// No exit above it is taken.
    stays: Value,
    /// A call above it may set `errno`.
    follows_errno_call: bool,
}

/// The leaf of a load that has been added to the prelude, and the leaf that it has there.
fn hoist_one(source: &mut Source, aliases: &Aliases, looks_ahead: bool) -> Option<(Value, Value)> {
    let steering = [steering_leaves(&source.graph, &source.root), source.rereads.clone()].concat();
    let always = source.graph.truth(true);
    let mut accesses = Vec::new();
    collect_accesses(&mut source.graph, &source.root, always, always, &mut false, &mut accesses);
    for (position, &Reached { access: load, stays, .. }) in accesses.iter().enumerate() {
        if load.is_store || !steering.contains(&load.value) || source.affine.varies(&source.graph, load.address) {
            continue;
        }
        let is_conditional = source.affine.varies(&source.graph, load.when);
        let symbol = if !is_conditional && source.graph.is_true(stays) {
            add_to_prelude(source, aliases, load, &accesses, position)
        } else if looks_ahead || !is_conditional {
            FirstIteration::new(source, aliases, &accesses, looks_ahead).hoist(position)
        } else {
            None
        };
        if let Some(symbol) = symbol {
            return Some((load.value, symbol));
        }
    }
    None
}

/// `load` stands for the access at `position`.
fn add_to_prelude(
    source: &mut Source,
    aliases: &Aliases,
    load: Access,
    accesses: &[Reached],
    position: usize,
) -> Option<Value> {
    let follows_errno_call = accesses[position].follows_errno_call;
    let stores = accesses[..position].iter().map(|reached| reached.access).filter(|access| access.is_store);
    let stores_above = stores.map(|store| store.origin).collect_vec();
    // The address and the condition are what the source has in its first iteration, so they rest on no assumption.
    let hoist = Hoist {
        load,
        needs: &[],
        versions: &[],
        stores_above: &stores_above,
        follows_the_stores: false,
        follows_errno_call,
    };
    source.prelude.hoist(&mut source.graph, source.affine.variance(), aliases, &hoist)
}

/// Computes values, before the nest, as they are in the first iteration of every loop around them.
///
/// A loop that has finished is seen only through its results, and those cannot be computed.
struct FirstIteration<'a> {
    source: &'a mut Source,
    aliases: &'a Aliases,
    accesses: &'a [Reached],
    /// The loads that a value needs may go into the prelude too.
    may_load: bool,
    /// The leaves that have been computed.
    known: Substitution,
}

impl<'a> FirstIteration<'a> {
    fn new(source: &'a mut Source, aliases: &'a Aliases, accesses: &'a [Reached], may_load: bool) -> Self {
        Self { source, aliases, accesses, may_load, known: Substitution::default() }
    }

    /// Makes a load as the first iteration would, and assumes that it does.
    fn hoist(mut self, position: usize) -> Option<Value> {
        let before = self.source.prelude.clone();
        let Some((symbol, when)) = self.load(position) else {
            self.source.prelude = before;
            return None;
        };
        let is_made = self.source.graph.cast(Cast::ZExt, when, Scalar::I64);
        self.source.needs.push(&Poly::from(is_made) - 1);
        Some(symbol)
    }

    /// Adds a load to the prelude, and returns its leaf and its condition there.
    fn load(&mut self, position: usize) -> Option<(Value, Value)> {
        let Reached { access, stays, .. } = self.accesses[position];
        let when = self.source.graph.and(stays, access.when);
        let when = self.value(when)?;
        let address = self.value(access.address)?;
        let load = Access { address, when, ..access };
        let symbol = add_to_prelude(self.source, self.aliases, load, self.accesses, position)?;
        self.source.affine = self.source.analyse();
        Some((symbol, when))
    }

    fn value(&mut self, value: Value) -> Option<Value> {
        for leaf in self.source.graph.leaves([value]) {
            if !self.known.contains_key(&leaf) && self.source.affine.varies(&self.source.graph, leaf) {
                let first = self.leaf(leaf)?;
                self.known.insert(leaf, first);
            }
        }
        Some(self.source.graph.substitute(value, &mut self.known.clone()))
    }

    fn leaf(&mut self, leaf: Value) -> Option<Value> {
        if self.source.affine.variance().is_counter(leaf) {
            return Some(self.source.graph.int(0));
        }
        let loops = self.source.root.loops();
        if let Some(&carried) = loops.iter().flat_map(|lp| &lp.carried).find(|carried| carried.phi == leaf) {
            return self.value(carried.init);
        }
        let defines_leaf = |reached: &Reached| !reached.access.is_store && reached.access.value == leaf;
        let position = self.accesses.iter().position(defines_leaf).filter(|_| self.may_load)?;
        let (symbol, _) = self.load(position)?;
        Some(symbol)
    }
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

/// Collects accesses in source order, up to the end of the first loop that has an exit besides its latch. Whether that is
/// taken in some later iteration is not known. Returns whether there is no such loop.
fn collect_accesses(
    graph: &mut Graph,
    lp: &Loop,
    is_reached: Value,
    mut stays: Value,
    follows_errno_call: &mut bool,
    accesses: &mut Vec<Reached>,
) -> bool {
    let is_entered = graph.and(is_reached, lp.guard);
    for item in &lp.body {
        match item {
            Item::Access(access) => {
                let when = graph.and(is_entered, access.when);
                accesses.push(Reached {
                    access: Access { when, ..*access },
                    stays,
                    follows_errno_call: *follows_errno_call,
                });
            }
            Item::Loop(inner) => {
                if !collect_accesses(graph, inner, is_entered, stays, follows_errno_call, accesses) {
                    return false;
                }
            }
            Item::Exit(exit) if exit.kind != ExitKind::Latch => stays = graph.and_not(stays, exit.when),
            Item::Call(call) => *follows_errno_call |= call.sets_errno,
            Item::Exit(_) => {}
        }
    }
    lp.exits().all(|exit| exit.kind == ExitKind::Latch)
}

fn remove_load(lp: &mut Loop, leaf: Value) {
    lp.body.retain(|item| !matches!(item, Item::Access(access) if !access.is_store && access.value == leaf));
    for item in &mut lp.body {
        if let Item::Loop(inner) = item {
            remove_load(inner, leaf);
        }
    }
}
