//! The loads that an episode makes before its guards, each with the reason why the source reads that address too.
//!
//! In `if (x[i] < 0) ++*errors;` the pointer may be null as long as no element is negative, so `*errors` cannot be kept
//! in a register until scalar code has been seen to use it.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::body::{Body, Role};
use crate::analysis::alias::{Aliases, Movement, Overlap};
use crate::analysis::errno;
use crate::analysis::poly::Poly;
use crate::analysis::variance::Variance;
use crate::ir::form::{Access, Item, Origin};
use crate::ir::graph::{Graph, Value};
use crate::rewrite::prelude::{Hoist, Prelude};

/// Why an address may be read when an episode starts.
pub enum Reason {
    /// The episode's first iteration makes one of these accesses there, above every exit.
    FirstIteration(Vec<Origin>),
    /// The iteration before the episode has made one of these there. Scalar code runs at least one.
    PreviousIteration(Vec<Origin>),
    /// Scalar code runs until it has made one of these accesses at that address.
    Witnessed(Vec<Origin>),
}

pub struct Witness {
    pub address: Value,
    pub accesses: Vec<Origin>,
}

#[derive(Default)]
pub struct EarlyLoads {
    pub prelude: Prelude,
    pub witnesses: Vec<Witness>,
    /// The leaves that may be loaded only after some scalar iterations.
    after_scalar: Vec<Value>,
}

impl EarlyLoads {
    pub fn need_scalar_iterations(&self) -> bool {
        !self.after_scalar.is_empty()
    }

    /// Whether a value can be computed before any iteration has run.
    pub fn is_known_at_once(&self, graph: &Graph, value: Value) -> bool {
        self.prelude.steering(graph, [value]).iter().all(|load| !self.after_scalar.contains(&load.value))
    }
}

/// Makes `load` at the start of each episode, if that is safe, and returns the leaf that holds its value. Its address is
/// the source's if `needs` hold in the iteration that `reason` names.
pub fn load(body: &mut Body, aliases: &Aliases, load: Access, needs: &[Poly], reason: Reason) -> Option<Value> {
    let is_previous = matches!(reason, Reason::PreviousIteration(_));
    if is_previous && body.lp.hints.has_assumptions {
        return None;
    }
    if let Reason::FirstIteration(accesses) | Reason::PreviousIteration(accesses) = &reason
        && rests_on_forwarding(body, aliases, accesses, is_previous)
    {
        return None;
    }
    let iteration = Poly::from(if is_previous { -1 } else { 0 });
    let needs = needs.iter().map(|need| need.substitute(body.lp.counter, &iteration)).collect_vec();
    // Any store of the previous iteration may have replaced a pointer that it followed.
    let mut stores_above = Vec::new();
    let mut follows_errno_call = false;
    for item in &body.lp.body {
        match item {
            Item::Access(access) if access.origin == load.origin && !is_previous => break,
            Item::Access(access) if access.is_store => stores_above.push(access.origin),
            Item::Call(call) => follows_errno_call |= call.sets_errno,
            _ => {}
        }
    }

    let variance = Variance::new(&body.lp, body.fixed_leaves());
    let hoist = Hoist {
        load: Access { when: body.graph.truth(true), ..load },
        needs: &needs,
        versions: body.assumptions.versioning.tests(),
        stores_above: &stores_above,
        follows_the_stores: is_previous,
        follows_errno_call,
    };
    let leaf = body.early.prelude.hoist(&mut body.graph, &variance, aliases, &hoist)?;

    if !matches!(reason, Reason::FirstIteration(_)) {
        body.early.after_scalar.push(leaf);
    }
    if let Reason::Witnessed(accesses) = reason {
        body.early.witnesses.push(Witness { address: load.address, accesses });
    }
    Some(leaf)
}

/// Whether one of these accesses is steered by a load that has been given the value of a store. Until the guards have
/// passed, another store or a call may have replaced that value, as in `*slot = k; *other = 0; t = table[*slot];`.
fn rests_on_forwarding(body: &Body, aliases: &Aliases, accesses: &[Origin], spans_iterations: bool) -> bool {
    let stores = body.source.accesses().filter(|access| access.is_store).collect_vec();
    let sets_errno = body.source.calls().any(|call| call.sets_errno);
    // A load below a conditional store is still made, but defines another leaf.
    let is_forwarded =
        |load: &&Access| body.roles.of(load.origin) != Role::Live || body.loads().all(|made| made.value != load.value);
    source_steering(body, accesses, spans_iterations).into_iter().filter(is_forwarded).any(|load| {
        let own = body.roles.sharing_register(load.origin);
        let may_replace = |store: &&Access| {
            (spans_iterations || body.position(store.origin) < body.position(load.origin))
                && own.is_none_or(|own| !own.contains(&store.origin))
                && aliases.overlap(load.origin, store.origin, Movement::LoadAboveStore) == Overlap::Possible
        };
        stores.iter().any(may_replace) || sets_errno && errno::may_be_loaded_as(body.graph.scalar(load.value))
    })
}

/// The loads from which the source computes the addresses and conditions of these accesses.
fn source_steering<'a>(body: &'a Body, accesses: &[Origin], spans_iterations: bool) -> Vec<&'a Access> {
    let source = &body.source;
    let steered = source.accesses().filter(|access| accesses.contains(&access.origin));
    let mut pending = body.graph.leaves(steered.flat_map(|access| [access.address, access.when]));
    let mut seen = FxHashSet::default();
    let mut steering = Vec::new();
    while let Some(leaf) = pending.pop() {
        if !seen.insert(leaf) {
            continue;
        }
        let load = source.accesses().find(|access| !access.is_store && access.value == leaf);
        let carried = source.carried.iter().find(|carried| spans_iterations && carried.phi == leaf);
        let of_load = load.into_iter().flat_map(|load| [load.address, load.when]);
        // A load may have been given what a store to its cell has copied from another.
        let own = load.and_then(|load| body.roles.sharing_register(load.origin));
        let stores =
            source.accesses().filter(|store| store.is_store && own.is_some_and(|own| own.contains(&store.origin)));
        let of_stores = stores.flat_map(|store| [store.value, store.when]);
        pending.extend(body.graph.leaves(of_load.chain(of_stores).chain(carried.map(|carried| carried.next))));
        steering.extend(load);
    }
    steering
}
