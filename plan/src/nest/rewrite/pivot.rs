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
use crate::cost::nest::USUAL_TRIPS;
use crate::ir::form::Hints;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Loop};
use crate::nest::tree::Tree;

/// Splits the first innermost loop that has a pivot.
pub fn split_at_pivot(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    let loops = tree.root.loops().into_iter().filter(|lp| lp.is_innermost() && split::may_split(nest, tree, lp));
    let (lp, pivot) = loops.collect_vec().into_iter().find_map(|lp| Some((lp, pivot(nest, tree, lp)?)))?;
    let after = &pivot + 1;
    let hints =
        Hints { trips: Some(lp.hints.trips.map_or(USUAL_TRIPS, |trips| trips.min(USUAL_TRIPS)) / 2), ..lp.hints };
    let half = &Loop { hints, ..lp.clone() };
    let ranges = [
        Range { lp: half, first: Poly::default(), trips: pivot.clone(), is_edge: false },
        Range { lp, first: pivot, trips: 1.into(), is_edge: true },
        Range { lp: half, trips: &lp.trips - &after, first: after, is_edge: false },
    ];
    Some(split::split(nest, tree, lp.counter, &ranges))
}

/// The iteration that stores to the pivot. One that moves with an outer loop must be sure to exist, and a fixed one is
/// assumed to.
fn pivot(nest: &mut Nest, tree: &Tree, lp: &Loop) -> Option<Poly> {
    let (stores, loads): (Vec<&Access>, Vec<&Access>) = lp.accesses().partition(|access| access.is_store);
    let mut pairs = loads.into_iter().cartesian_product(stores).filter(|(load, store)| load.family == store.family);
    pairs.find_map(|(load, store)| {
        let iteration = iteration_that_stores(lp, load, store).filter(|iteration| iteration.degree() == 1)?;
        let counts = [iteration.clone(), &(&lp.trips - &iteration) - 1];
        if !counts.iter().all(|count| tree.is_affine(nest, count)) {
            return None;
        }
        let mut trial = nest.guards.clone();
        trial.assume_all(&nest.graph, &counts).ok()?;
        let moves = iteration.atoms().any(|atom| tree.is_counter(atom));
        if moves && trial.assumptions() != nest.guards.assumptions() {
            return None;
        }
        nest.guards = trial;
        Some(iteration)
    })
}

/// The iteration in which a store that walks along a row would reach a load that stands still.
pub fn iteration_that_stores(lp: &Loop, load: &Access, store: &Access) -> Option<Poly> {
    let stride = store.address.coefficient(lp.counter).as_constant().filter(|&stride| stride != 0)?;
    let first_stored = store.address.substitute(lp.counter, &Poly::default());
    (&load.address - &first_stored).divide_exactly(stride).filter(|_| !load.address.has(lp.counter))
}
