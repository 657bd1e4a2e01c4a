//! Swaps a loop with the one inside it, where that leaves a stored cell fixed in the new inner loop.
//!
//! ```c
//! for (k...) for (j...) c[j] += a[k] * b[k][j];   =>   for (j...) for (k...) c[j] += a[k] * b[k][j];
//! ```
//!
//! Promotion then keeps `c[j]` in a register, which is what a register tile needs.

use itertools::Itertools;

use crate::nest::context::Nest;
use crate::nest::legal::meetings;
use crate::nest::legal::order::{self, Together};
use crate::nest::loops::{Loop, Statement};
use crate::nest::tree::Tree;

/// Swaps every such pair, inner pairs first.
pub fn sink_reductions(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    super::inside_out(nest, tree, interchange)
}

/// The body of `outer` has to be some loads and then one loop. The loads move into the new inner loop.
fn interchange(nest: &mut Nest, tree: &Tree, outer: &Loop) -> Option<Tree> {
    let (last, loads) = outer.body.split_last()?;
    let inner = last.as_loop().filter(|inner| !inner.bulk)?;
    if !accumulates(outer, inner) || !may_swap(nest, tree, outer, inner, loads) {
        return None;
    }
    let graph = &mut nest.graph;
    let always = graph.truth(true);
    let new_inner = Loop {
        guard: always,
        entered: if outer.may_be_empty { outer.entered } else { always },
        body: [loads, &inner.body].concat(),
        ..outer.clone()
    };
    let new_outer = Loop {
        guard: graph.and(outer.guard, inner.guard),
        entered: graph.and(outer.guard, inner.entered),
        body: vec![Statement::Loop(new_inner)],
        ..inner.clone()
    };
    let mut parts = tree.parts();
    parts.replace(outer.counter, vec![], new_outer, vec![]);
    Some(Tree::new(nest, parts))
}

fn accumulates(outer: &Loop, inner: &Loop) -> bool {
    let mut stores = inner.accesses().filter(|access| access.is_store);
    stores.any(|store| store.address.has(inner.counter) && !store.address.has(outer.counter))
}

fn may_swap(nest: &mut Nest, tree: &Tree, outer: &Loop, inner: &Loop, loads: &[Statement]) -> bool {
    let is_rectangle = !tree.changes_in(nest, outer, inner.trips.atoms().chain([inner.entered]));
    // The probe goes through the iterations of the source's root.
    let is_fixed = outer.until.or(inner.until).is_some() || tree.is_root(outer) && nest.probe.is_some();
    let load_positions = (0..loads.len()).collect_vec();
    is_rectangle
        && !is_fixed
        && outer.may_hand_out(&nest.graph, inner.trips.atoms().chain([inner.guard, inner.entered]))
        && outer.is_stateless()
        && inner.is_stateless()
        && loads.iter().all(Statement::is_load)
        // Which call sets `errno` last must not change.
        && outer.calls().all(|call| call.result.is_none())
        // The original can take over only between its own iterations.
        && tree.iterations_left_to_original(outer) == 0
        && meetings::stand_alone(nest, tree, outer, &load_positions)
        && order::limit(nest, tree, outer.counter, Together::Copies).is_none()
}
