//! What must hold for a block to make all its loads first, and its stores in any order.
//!
//! In `out[r * pitch + c] = in[8 * r + c]` the rows of `out` must follow one another, which is one test of `pitch`, and
//! all of them together must lie apart from `in`.

use itertools::Itertools;

use super::cells::{Address, Cell};
use super::unroll::Unrolled;
use crate::analysis::alias::{Aliases, Movement, Overlap};
use crate::analysis::guards::{Extent, Guards};
use crate::analysis::poly::Poly;
use crate::analysis::variance::Variance;
use crate::ir::form::{Access, Form};
use crate::ir::graph::Graph;
use crate::refusal::Refusal;

/// The cells behind one pointer.
struct Array {
    /// In the order in which they lie if all strides are positive.
    rows: Vec<Extent>,
    is_written: bool,
    accesses: Vec<Access>,
}

pub fn find(unrolled: &Unrolled, form: &Form) -> Result<Guards, Refusal> {
    let graph = &unrolled.graph;
    let mut guards = Guards::for_loop(Variance::new(&form.root, []));
    guards.counters = vec![(form.root.counter, unrolled.last())];
    guards.assume_all(graph, unrolled.needs.iter().unique())?;

    let mut cells = unrolled.cells.iter().collect_vec();
    cells.sort_by_cached_key(|(address, _)| (address.array(graph), rank(&address.row)));
    let arrays: Vec<_> = cells.chunk_by(|a, b| a.0.array(graph) == b.0.array(graph)).map(Array::of).try_collect()?;

    for array in arrays.iter().filter(|array| array.is_written) {
        for (row, next) in array.rows.iter().tuple_windows() {
            guards.assume(graph, &(&next.start - &row.end))?;
        }
    }
    for [a, b] in arrays.iter().array_combinations() {
        if a.may_conflict(b, &form.aliases) {
            let of_a = a.extent(graph, &mut guards)?;
            let of_b = b.extent(graph, &mut guards)?;
            guards.keep_apart(graph, &of_a, &of_b)?;
        }
    }
    Ok(guards)
}

/// Where a row lies if every symbol is one.
fn rank(row: &Poly) -> i128 {
    row.terms().map(|(_, factor)| factor).sum()
}

impl Array {
    /// The cells of each row stand together, in order.
    fn of(cells: &[(&Address, &Cell)]) -> Result<Self, Refusal> {
        let end = |(address, cell): (&Address, &Cell)| address.offset + i128::from(cell.scalar.bytes());
        let mut rows = Vec::new();
        for row in cells.chunk_by(|a, b| a.0.row == b.0.row) {
            if row.iter().tuple_windows().any(|(&cell, next)| end(cell) > next.0.offset) {
                return Err(Refusal::GuardsFail);
            }
            let first = row[0].0;
            rows.push(Extent { start: &first.row + first.offset, end: &first.row + end(row[row.len() - 1]) });
        }
        Ok(Self {
            rows,
            is_written: cells.iter().any(|(_, cell)| cell.stored.is_some()),
            accesses: cells
                .iter()
                .flat_map(|(_, cell)| &cell.accesses)
                .copied()
                .unique_by(|access| access.origin)
                .collect(),
        })
    }

    fn may_conflict(&self, other: &Self, aliases: &Aliases) -> bool {
        self.accesses.iter().cartesian_product(&other.accesses).any(|(a, b)| {
            (a.is_store || b.is_store)
                && aliases.overlap(a.origin, b.origin, Movement::StorePastStore) != Overlap::Never
        })
    }

    /// Over all iterations.
    fn extent(&self, graph: &Graph, guards: &mut Guards) -> Result<Extent, Refusal> {
        for (row, next) in self.rows.iter().tuple_windows() {
            guards.assume(graph, &(&next.start - &row.start))?;
            guards.assume(graph, &(&next.end - &row.end))?;
        }
        let start = guards.least(graph, &self.rows[0].start).ok_or(Refusal::GuardsFail)?;
        let end = guards.greatest(graph, &self.rows[self.rows.len() - 1].end).ok_or(Refusal::GuardsFail)?;
        Ok(Extent { start, end })
    }
}
