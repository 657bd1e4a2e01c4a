//! Decides whether the sums of a register tile may stop, wait in their cells, and go on later.
//!
//! ```c
//! for (j...) {                              for (each panel of k)
//!     s = c[j];                                 for (j...) {
//!     for (k...) s += a[k] * b[k][j];   =>          s = c[j];
//!     c[j] = s;                                     for (k in the panel) s += a[k] * b[k][j];
//! }                                                 c[j] = s;
//!                                               }
//! ```
//!
//! Each sum adds the same terms in the same order. That holds if a cell belongs to one sum, and nothing else in the loop
//! reads it.

use itertools::Itertools;

use super::meetings::{Meetings, are_related, between};
use crate::ir::form::Carried;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Loop, NestedAccess, Statement};
use crate::nest::tree::Tree;

/// Whether the one loop inside `row` may run in panels, for any number of the root's copies.
pub fn may_cut(nest: &mut Nest, tree: &Tree, row: &Loop) -> bool {
    let Some(cells) = cells(nest, tree, row) else { return false };
    let mut accesses = tree.root.nested_accesses();
    accesses.retain(|nested| nested.depth_of(row.counter).is_some());
    let stores = accesses.iter().filter(|nested| nested.access.is_store);
    stores.cartesian_product(&accesses).all(|(store, other)| {
        let is_of_cell = |cell: &Cell| cell.has(store.access) && cell.has(other.access);
        !are_related(nest, store, other) || stay_apart(nest, tree, store, other, cells.iter().any(is_of_cell))
    })
}

/// Where a sum starts from, and where it ends up.
struct Cell<'a> {
    load: &'a Access,
    store: &'a Access,
}

impl Cell<'_> {
    fn has(&self, access: &Access) -> bool {
        std::ptr::eq(access, self.load) || std::ptr::eq(access, self.store)
    }
}

/// `None` unless the body only loads, sums in one inner loop, and stores each sum where it came from.
fn cells<'a>(nest: &Nest, tree: &Tree, row: &'a Loop) -> Option<Vec<Cell<'a>>> {
    let sums = row.children().exactly_one().ok()?;
    let is_regular =
        |access: &Access| tree.is_affine(nest, &access.address) && !tree.changes_in(nest, row, [access.when]);
    let has_shape = row.first_segment().iter().chain(&sums.body).all(Statement::is_load)
        && row.is_stateless()
        && row.accesses().all(is_regular)
        && sums.until.is_none()
        && !tree.is_ragged(sums)
        && !tree.is_divergent(sums)
        && !tree.changes_in(nest, row, [sums.guard]);
    if !has_shape {
        return None;
    }
    let cells: Vec<Cell> = sums.carried.iter().map(|sum| cell_of(row, sums, sum)).collect::<Option<_>>()?;
    let terms = nest.graph.leaves(sums.outputs());
    let is_only_a_start = |cell: &Cell| !terms.contains(&cell.load.value);
    let ends_a_sum =
        |statement: &Statement| statement.as_access().is_some_and(|store| cells.iter().any(|cell| cell.has(store)));
    let is_complete =
        !cells.is_empty() && cells.iter().all(is_only_a_start) && row.last_segment().iter().all(ends_a_sum);
    is_complete.then_some(cells)
}

fn cell_of<'a>(row: &'a Loop, sums: &Loop, sum: &Carried) -> Option<Cell<'a>> {
    let result = sums.results.iter().find(|result| result.inside == sum.next)?;
    let load = row.first_segment().iter().filter_map(Statement::as_access).find(|load| load.value == sum.init)?;
    let store = row.last_segment().iter().filter_map(Statement::as_access).find(|store| store.value == result.after)?;
    let is_one_cell = store.address == load.address && store.scalar == load.scalar && store.when == load.when;
    is_one_cell.then_some(Cell { load, store })
}

/// Whether two accesses never meet while the row runs once for all copies. Those of one cell may, in one iteration.
fn stay_apart(nest: &mut Nest, tree: &Tree, store: &NestedAccess, other: &NestedAccess, are_one_cell: bool) -> bool {
    let [root, loops_between @ .., row] = &store.loops[..] else { return false };
    let meetings = Meetings::of(nest, tree, store, other, 0);
    let in_one_run = loops_between.iter().flat_map(|lp| between(&nest.distance(lp.counter), 0, 0)).collect_vec();
    if !are_one_cell {
        return !meetings.include(&in_one_run);
    }
    let distances = [root, row].map(|lp| nest.distance(lp.counter));
    let mut ways_to_differ = distances.iter().flat_map(|distance| [distance - 1, &-distance - 1]);
    ways_to_differ.all(|differs| !meetings.include(&[&in_one_run[..], &[differs]].concat()))
}
