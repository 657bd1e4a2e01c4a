//! Splits a loop where its store reaches a cell that all its iterations load, as in the Floyd-Warshall algorithm.
//!
//! ```c
//! for (j = 0; j < n; j++) d[i][j] = min(d[i][j], d[i][k] + d[k][j]);
//! ```
//!
//! Iteration `k` writes `d[i][k]`, the *pivot*. Before it and after it the pivot is fixed, so those can run in lanes.

use itertools::Itertools;

use super::split::{self, Range};
use crate::analysis::poly::Poly;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Loop};
use crate::nest::tree::Tree;

/// Splits the first innermost loop that has a pivot.
pub fn split_at_pivot(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    let is_plain = |lp: &&Loop| lp.is_innermost() && split::may_split(tree, lp);
    let (lp, pivot) =
        tree.root.loops().into_iter().filter(is_plain).find_map(|lp| Some((lp, pivot(nest, tree, lp)?)))?;
    let after = &pivot + 1;
    let ranges = [
        Range { lp, first: Poly::default(), trips: pivot.clone(), is_edge: false },
        Range { lp, first: pivot, trips: 1.into(), is_edge: true },
        Range { lp, trips: &lp.trips - &after, first: after, is_edge: false },
    ];
    Some(split::split(nest, tree, lp.counter, &ranges))
}

/// The iteration that stores to the pivot. It moves with an outer loop, and is sure to exist.
fn pivot(nest: &Nest, tree: &Tree, lp: &Loop) -> Option<Poly> {
    let affine = lp.accesses().filter(|access| tree.is_affine(nest, &access.address));
    let (stores, loads): (Vec<&Access>, Vec<&Access>) = affine.partition(|access| access.is_store);
    let fixed_loads = loads.into_iter().filter(|load| !load.address.has(lp.counter));
    fixed_loads.cartesian_product(stores).filter(|(load, store)| load.family == store.family).find_map(
        |(load, store)| {
            let stride = store.address.coefficient(lp.counter).as_constant().filter(|&stride| stride != 0)?;
            let first_stored = store.address.substitute(lp.counter, &Poly::default());
            let iteration = (&load.address - &first_stored).divide_exactly(stride)?;
            let iterations_after = &(&lp.trips - &iteration) - 1;
            let exists =
                [&iteration, &iterations_after].iter().all(|count| nest.guards.always_holds(&nest.graph, count));
            let moves = iteration.atoms().any(|atom| tree.is_counter(atom));
            (exists && moves).then_some(iteration)
        },
    )
}
