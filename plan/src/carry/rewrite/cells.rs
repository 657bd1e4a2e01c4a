//! Scalar promotion of what lives at fixed addresses.
//!
//! In `if (x[i] != 0) self->last = x[i]; y[i] = self->last;` the field becomes a carried value. It is loaded when an
//! episode starts, and stored when the episode ends.

use itertools::Itertools;

use super::classes::{self, Class};
use crate::analysis::alias::Aliases;
use crate::carry::body::{Body, Role, SunkStore};
use crate::carry::early::{self, Reason};
use crate::ir::form::{Access, Origin};
use crate::ir::graph::Value;
use crate::rewrite::promotion::Cell;

/// One cell may hold the address of the next, so each promotion is followed by a new search.
pub fn promote(body: &mut Body, aliases: &Aliases) {
    super::repeat(body, |body| {
        let mut affine = body.affine();
        let mut classes = classes::of(body, &mut affine);
        classes.retain(|class| affine.is_invariant(&body.graph, &class.address));
        let states = body.states(&mut affine).iter().map(|carried| carried.phi).collect_vec();
        classes.iter().any(|class| promote_class(body, aliases, class, &states))
    });
}

fn promote_class(body: &mut Body, aliases: &Aliases, class: &Class, states: &[Value]) -> bool {
    let address = class.address.materialize(&mut body.graph);
    let Some(init) = first_contents(body, aliases, class, address, states) else { return false };
    let mut cell = Cell::new(&mut body.graph, init, class.first_store().is_some());
    for origin in class.origins() {
        let access = *body.access(origin);
        if access.is_store {
            cell.store(&mut body.graph, access.value, access.when);
        } else {
            let scalar = body.graph.scalar(access.value);
            let loaded = cell.load(&mut body.graph, scalar);
            body.replace(access.value, loaded);
        }
        body.roles.set(origin, Role::Promoted(class.origins()));
    }
    if let Some(store) = class.first_store() {
        sink_store(body, cell, address, store.origin, class.first_load().is_some());
    }
    true
}

/// What the cell holds when an episode starts; `None` if reading it then is unsafe or not worth while.
fn first_contents(
    body: &mut Body,
    aliases: &Aliases,
    class: &Class,
    address: Value,
    states: &[Value],
) -> Option<Value> {
    let Some(load) = class.first_load() else {
        return Some(body.graph.constant_like(class.accesses[0].value, 0));
    };
    let reason = if class.is_certain(body, 0) {
        Reason::FirstIteration(class.origins())
    } else {
        // A witness compares addresses, so the address must be known before any early load.
        let is_indirect = !body.early.prelude.steering(&body.graph, [address]).is_empty();
        // One from a carried value is fixed only if a forwarded step is right, which scalar code does not wait for.
        let leaves = body.graph.leaves([address]);
        let may_move = body.entry.values.iter().any(|carried| leaves.contains(&carried.leaf));
        let is_steered = body.graph.leaves([load.when]).iter().any(|leaf| states.contains(leaf));
        let is_in_the_way = class.first_store().is_some() || is_steered || body.graph.pointers.contains(&load.value);
        if is_indirect || may_move || !is_in_the_way {
            return None;
        }
        Reason::Witnessed(class.origins())
    };
    early::load(body, aliases, Access { address, ..load }, &class.needs, reason)
}

fn sink_store(body: &mut Body, mut cell: Cell, address: Value, origin: Origin, is_loaded: bool) {
    cell.written = body.logic.tidy(&mut body.graph, cell.written);
    let mirror = if is_loaded { None } else { mirrored_state(body, &cell) };
    if mirror.is_none() {
        body.lp.carried.push(cell.carried(origin));
    }
    let dirty = cell.dirty_flag(&mut body.graph, origin);
    body.lp.carried.push(dirty);
    body.sunk.push(SunkStore { address, value: mirror.unwrap_or(cell.top), written: dirty.phi, origin });
}

/// A carried value that changes exactly when the cell is stored, and to the same value. LLVM leaves such pairs where it
/// has promoted the loads of a cell but not its stores.
fn mirrored_state(body: &mut Body, cell: &Cell) -> Option<Value> {
    let Body { graph, logic, lp, .. } = body;
    let stored = logic.assuming(graph, cell.contents, cell.written);
    let unwritten = graph.not(cell.written);
    let found = lp.carried.iter().find(|carried| {
        logic.assuming(graph, carried.next, cell.written) == stored
            && (graph.is_true(cell.written) || logic.assuming(graph, carried.next, unwritten) == carried.phi)
    });
    found.map(|carried| carried.phi)
}
