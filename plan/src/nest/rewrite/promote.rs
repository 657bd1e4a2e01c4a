//! Scalar promotion: keeps in a register what a loop would load and store at one address in every iteration.
//!
//! ```c
//! for (j = 0; j < m; j++)           t = y[i];
//!     y[i] += a[i][j];       =>     for (j = 0; j < m; j++) t += a[i][j];
//!                                   y[i] = t;
//! ```
//!
//! Inner loops go first, so a load that no loop changes moves all the way out.

use itertools::Itertools;

use crate::analysis::logic::Logic;
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Substitution, Value};
use crate::nest::context::Nest;
use crate::nest::legal::meetings;
use crate::nest::loops::{Access, Loop, LoopResult, Statement};
use crate::nest::tree::Tree;
use crate::rewrite::promotion::Cell;

pub fn promote_cells(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    super::exhaust(nest, tree, promote_cell)
}

fn promote_cell(nest: &mut Nest, tree: &Tree, lp: &Loop, position: usize) -> Option<Tree> {
    let first = lp.body[position].as_access()?;
    if tree.changes_in(nest, lp, first.address.atoms()) {
        return None;
    }
    // The root's first iteration may leave, or skip the load.
    if tree.is_root(lp) && (nest.is_open_ended || nest.probe.as_ref().is_some_and(|probe| probe.has_tests())) {
        return None;
    }
    // A load that is checked has to stay with its check.
    if lp.has_checks() && !tree.is_affine(nest, &first.address) {
        return None;
    }
    let is_same_cell = |access: &Access| access.address == first.address && access.scalar == first.scalar;
    let positions = lp.body.iter().positions(|statement| statement.as_access().is_some_and(is_same_cell)).collect_vec();
    let accesses = positions.iter().filter_map(|&position| lp.body[position].as_access()).collect_vec();
    let load = accesses.iter().copied().find(|access| !access.is_store);
    let store = accesses.iter().copied().find(|access| access.is_store);
    let condition = when_cell_exists(nest, tree, lp, &accesses)?;
    if !lp.may_hand_out(&nest.graph, first.address.atoms().chain([condition])) {
        return None;
    }
    if store.is_some() && tree.is_root(lp) || !meetings::stand_alone(nest, tree, lp, &positions) {
        return None;
    }
    if !load.into_iter().chain(store).all(|kept| stands_for_its_kind(nest, tree, kept, &accesses)) {
        return None;
    }

    let graph = &mut nest.graph;
    let when = graph.and(lp.entered, condition);
    let mut before = Vec::new();
    let init = match load {
        Some(load) => {
            let value = graph.define_like(load.value);
            before.push(Statement::Access(Access { value, when, ..load.clone() }));
            value
        }
        None => graph.constant(first.scalar, 0),
    };
    let mut cell = Cell::new(graph, init, store.is_some());
    let mut promoted = lp.clone();
    replay(graph, &mut promoted, &positions, &mut cell);
    let after = store.map(|store| final_store(graph, &mut promoted, &cell, store, when));

    let mut parts = tree.parts();
    parts.replace(lp.counter, before, promoted, Vec::from_iter(after));
    Some(Tree::new(nest, parts))
}

/// One load and one store are left, and later tests of dependences ask only what is known of those.
fn stands_for_its_kind(nest: &Nest, tree: &Tree, kept: &Access, accesses: &[&Access]) -> bool {
    let may_depend = |other: &&Access| other.family == kept.family && (other.is_store || kept.is_store);
    let others = tree.root.accesses().filter(may_depend).map(|other| other.origin).collect_vec();
    let mut dropped = accesses.iter().filter(|access| access.is_store == kept.is_store);
    dropped.all(|dropped| nest.form.aliases.may_stand_for(kept.origin, dropped.origin, &others))
}

/// The condition under which the cell may be read before a loop that is entered; `None` if it cannot be known there.
fn when_cell_exists(nest: &mut Nest, tree: &Tree, lp: &Loop, accesses: &[&Access]) -> Option<Value> {
    let is_always_accessed = accesses.iter().any(|access| nest.graph.is_true(access.when));
    let is_never_read = accesses.iter().all(|access| access.is_store);
    match accesses {
        _ if is_always_accessed || is_never_read => Some(nest.graph.truth(true)),
        [load] if !tree.changes_in(nest, lp, [load.when]) => Some(load.when),
        [load] if !load.is_store => when_first_made(nest, tree, lp, load),
        _ => None,
    }
}

/// A load below a `break` is made in the first iteration or never, if nothing else can skip it.
fn when_first_made(nest: &mut Nest, tree: &Tree, lp: &Loop, load: &Access) -> Option<Value> {
    let graph = &mut nest.graph;
    let is_skipped = graph.not(load.when);
    if !Logic::default().implies(graph, is_skipped, lp.until?) {
        return None;
    }
    let mut first_values = lp.carried.iter().map(|carried| (carried.phi, carried.init)).collect();
    let is_made_at_first = graph.substitute(load.when, &mut first_values);
    (!tree.changes_in(nest, lp, [is_made_at_first])).then_some(is_made_at_first)
}

/// Takes the accesses at these positions out of the loop, and makes them on the cell instead.
fn replay(graph: &mut Graph, lp: &mut Loop, positions: &[usize], cell: &mut Cell) {
    for (removed, &position) in positions.iter().enumerate() {
        let Statement::Access(access) = lp.body.remove(position - removed) else {
            unreachable!("the positions are those of accesses")
        };
        if access.is_store {
            cell.store(graph, access.value, access.when);
        } else {
            let contents = cell.load(graph, access.scalar);
            lp.substitute(graph, &mut Substitution::from_iter([(access.value, contents)]));
        }
    }
}

/// The store after the loop. It is made only if some iteration would have made one.
fn final_store(graph: &mut Graph, lp: &mut Loop, cell: &Cell, store: &Access, is_entered: Value) -> Statement {
    let value = carry_out(graph, lp, cell.carried(store.origin));
    let mut when = is_entered;
    if !graph.is_true(cell.written) {
        let dirty = cell.dirty_flag(graph, store.origin);
        let was_written = carry_out(graph, lp, dirty);
        when = graph.and(when, was_written);
    }
    Statement::Access(Access { value, when, ..store.clone() })
}

/// Returns the leaf for a value's last state. It is carried only if an iteration reads what the one before it left.
fn carry_out(graph: &mut Graph, lp: &mut Loop, carried: Carried) -> Value {
    let after = graph.define_like(carried.phi);
    lp.results.push(LoopResult { after, inside: carried.next });
    if graph.leaves(lp.values()).contains(&carried.phi) {
        lp.carried.push(carried);
    }
    after
}
