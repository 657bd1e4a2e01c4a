//! Splits an inner loop that both sums and updates an array, so that each half can take its own lanes.
//!
//! ```c
//! for (i...) {                          for (i...) sum += a[j][i] * x[i];
//!     y[i] += t * a[j][i];       =>     for (i...) y[i] += t * a[j][i];
//!     sum += a[j][i] * x[i];
//! }
//! ```
//!
//! The sums can run in lanes only across `j`, and the updates only along `i`.

use itertools::Itertools;

use crate::ir::graph::{Substitution, Value};
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Loop, Statement};
use crate::nest::tree::Tree;

/// Splits the first loop directly in the root that allows it.
pub fn distribute(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    tree.root.children().find_map(|lp| split(nest, tree, lp))
}

fn split(nest: &mut Nest, tree: &Tree, lp: &Loop) -> Option<Tree> {
    let accesses: Vec<&Access> = lp.body.iter().map(Statement::as_access).collect::<Option<_>>()?;
    let (stores, loads): (Vec<&Access>, Vec<&Access>) = accesses.iter().partition(|access| access.is_store);
    let is_plain = |access: &&Access| nest.graph.is_true(access.when) && tree.is_strided_in(nest, lp, &access.address);
    if lp.carried.is_empty() || stores.is_empty() || !accesses.iter().all(is_plain) {
        return None;
    }
    let summed = nest.graph.leaves(lp.outputs());
    let stored = nest.graph.leaves(stores.iter().map(|store| store.value));
    let is_stored_to = |load: &Access| stores.iter().any(|store| store.family == load.family);
    let sums_read_a_store = loads.iter().any(|load| summed.contains(&load.value) && is_stored_to(load));
    let is_loaded = |leaf: Value| loads.iter().any(|load| load.value == leaf);
    let stores_need_state = stored.iter().any(|&leaf| !is_loaded(leaf) && tree.changes_in(nest, lp, [leaf]));
    if sums_read_a_store || stores_need_state {
        return None;
    }

    let keep = |is_kept: &dyn Fn(&Access) -> bool| {
        accesses.iter().filter(|access| is_kept(access)).map(|&access| Statement::Access(access.clone())).collect_vec()
    };
    let sums = Loop { body: keep(&|access| !access.is_store && summed.contains(&access.value)), ..lp.clone() };
    let mut updates = Loop {
        counter: nest.add_counter(&lp.trips),
        body: keep(&|access| access.is_store || stored.contains(&access.value)),
        carried: vec![],
        results: vec![],
        ..lp.clone()
    };
    // Both halves may make the same load.
    let mut renamed = Substitution::from_iter([(lp.counter, updates.counter)]);
    for load in loads {
        renamed.insert(load.value, nest.graph.define_like(load.value));
    }
    updates.substitute(&mut nest.graph, &mut renamed);

    let mut parts = tree.parts();
    parts.root.replace(lp.counter, &[Statement::Loop(sums), Statement::Loop(updates)]);
    Some(Tree::new(nest, parts))
}
