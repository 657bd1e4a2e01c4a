//! Turns a `memset` or a `memcpy` of a work row back into the loop over elements that LLVM made it from.
//!
//! ```c
//! memset(sums, 0, 4 * n);     =>     for (j = 0; j < n; j++) sums[j] = 0.0f;
//! ```
//!
//! A short `memset` has been lifted as stores of words, and those are cut up likewise.
//!
//! Only as elements can the row be interleaved with its private copies, and be cleared in lanes.

use itertools::Itertools;

use crate::analysis::poly::Poly;
use crate::ir::types::Scalar;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Loop, Statement};
use crate::nest::tree::{Parts, Tree};

pub fn spell_out_bulk_loops(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    let by_elements = super::inside_out(nest, tree, spell_out);
    clear_by_elements(nest, by_elements.as_ref().unwrap_or(tree)).or(by_elements)
}

/// Cuts up the root's own stores of zeros, where its inner loops access that array as another type.
fn clear_by_elements(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    let mut body = Vec::new();
    let mut has_changed = false;
    for statement in &tree.root.body {
        let Some(stores) = statement.as_access().and_then(|access| stores_of_elements(nest, tree, access)) else {
            body.push(statement.clone());
            continue;
        };
        body.extend(stores);
        has_changed = true;
    }
    let root = has_changed.then(|| Loop { body, ..tree.root.clone() })?;
    Some(Tree::new(nest, Parts { root, ..tree.parts() }))
}

fn stores_of_elements(nest: &mut Nest, tree: &Tree, store: &Access) -> Option<Vec<Statement>> {
    if !store.is_store || nest.graph.bits_of(store.value) != Some(0) || store.address.has(tree.root.counter) {
        return None;
    }
    let in_loops = tree.root.children().flat_map(Loop::accesses).filter(|access| access.family == store.family);
    let scalar = in_loops.map(|access| access.scalar).all_equal_value().ok()?;
    if scalar == store.scalar || scalar.bytes() > store.scalar.bytes() {
        return None;
    }
    let value = nest.graph.constant(scalar, 0);
    let offsets = (0..store.scalar.bytes()).step_by(scalar.bytes() as usize);
    let addresses = offsets.map(|offset| &store.address + i128::from(offset));
    Some(addresses.map(|address| Statement::Access(Access { address, scalar, value, ..store.clone() })).collect())
}

fn spell_out(nest: &mut Nest, tree: &Tree, lp: &Loop) -> Option<Tree> {
    if !lp.bulk || tree.is_ragged(lp) {
        return None;
    }
    let scalar = element_type(tree, lp)?;
    let size = i128::from(scalar.bytes());
    let trips = lp.trips.divide_exactly(size)?;
    let value = match lp.accesses().collect_vec()[..] {
        [store] if nest.graph.bits_of(store.value) == Some(0) => nest.graph.constant(scalar, 0),
        // The two sides of a `memcpy` are the same or disjoint, so it can go in pieces of any size.
        [_, _] => nest.graph.define(scalar),
        _ => return None,
    };
    let counter = nest.add_counter(&trips);
    let offset = &Poly::from(counter) * size;
    let by_elements = |access: &Access| {
        let address = access.address.substitute(lp.counter, &offset);
        Statement::Access(Access { address, scalar, value, ..access.clone() })
    };
    let body = lp.accesses().map(by_elements).collect();
    let mut parts = tree.parts();
    parts.replace(lp.counter, vec![], Loop { counter, trips, body, bulk: false, ..lp.clone() }, vec![]);
    Some(Tree::new(nest, parts))
}

/// The one type as which the other loops access the arrays of a bulk loop.
fn element_type(tree: &Tree, lp: &Loop) -> Option<Scalar> {
    let families = lp.accesses().map(|access| access.family).collect_vec();
    let others = tree.root.loops().into_iter().filter(|other| !other.bulk).flat_map(|other| &other.body);
    let accesses = others.filter_map(Statement::as_access).filter(|access| families.contains(&access.family));
    accesses.map(|access| access.scalar).all_equal_value().ok()
}
