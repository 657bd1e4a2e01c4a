//! Loads and stores the cells of a block as whole rows, and shuffles them into and out of the order of the lanes.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::cells::Address;
use super::emit::Emitter;
use super::unroll::Unrolled;
use crate::ir::graph::Value;
use crate::ir::program::LoadKind;
use crate::ir::types::Scalar;
use crate::lower::shuffles::{Pick, cover};
use crate::lower::vectors::Span;
use crate::lower::widen::Wide;

/// One vector reads across this many unused bytes between two cells, such as a pixel's alpha.
const LONGEST_GAP: i128 = 12;

/// Neighbouring elements of one type.
#[derive(Clone)]
pub struct Run {
    start: Address,
    scalar: Scalar,
    length: u32,
}

/// What may be loaded before the checks. A sanitizer allows no byte that the source leaves alone.
pub fn readable(unrolled: &Unrolled, is_sanitized: bool) -> Vec<Run> {
    let cells = unrolled.cells.iter().filter(|(_, cell)| !cell.is_behind_check).map(|(address, _)| address);
    runs(unrolled, cells, if is_sanitized { 0 } else { LONGEST_GAP })
}

/// Whether the block skips some elements between those that it touches.
pub fn has_gaps(unrolled: &Unrolled) -> bool {
    readable(unrolled, false).iter().map(|run| run.length as usize).sum::<usize>() > unrolled.cells.len()
}

/// Joins sorted cells into runs, across gaps of at most `longest_gap` bytes.
fn runs<'a>(unrolled: &Unrolled, cells: impl Iterator<Item = &'a Address>, longest_gap: i128) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for address in cells {
        let scalar = unrolled.cells[address].scalar;
        let size = i128::from(scalar.bytes());
        if let Some(run) = runs.last_mut().filter(|run| run.start.row == address.row && run.scalar == scalar) {
            let gap = address.offset - run.element(run.length).offset;
            if gap <= longest_gap && gap % size == 0 {
                run.length += (gap / size) as u32 + 1;
                continue;
            }
        }
        runs.push(Run { start: address.clone(), scalar, length: 1 });
    }
    runs
}

impl Run {
    fn element(&self, index: u32) -> Address {
        Address { row: self.start.row.clone(), offset: self.start.offset + i128::from(index * self.scalar.bytes()) }
    }

    fn index_of(&self, address: &Address) -> Option<u32> {
        let index = u32::try_from(address.offset - self.start.offset).ok()? / self.scalar.bytes();
        (index < self.length && address.row == self.start.row).then_some(index)
    }
}

impl Emitter<'_> {
    fn address(&mut self, address: &Address, scalar: Scalar) -> Value {
        let place = self.lanes.place(&mut self.b, &(&address.row + address.offset), scalar);
        place.lane(&mut self.b, 0)
    }

    fn load(&mut self, start: Address, scalar: Scalar, lanes: u32) -> Value {
        let key = (start, lanes);
        if let Some(&known) = self.loaded.get(&key) {
            return known;
        }
        let address = self.address(&key.0, scalar);
        let vector = self.b.read(scalar, lanes, address, LoadKind::Plain, None);
        self.loaded.insert(key, vector);
        vector
    }

    pub fn load_column(&mut self, cells: &[Address]) -> Wide {
        let scalar = self.unrolled.cells[&cells[0]].scalar;
        if cells.iter().all_equal() {
            return Wide::Uniform(self.load(cells[0].clone(), scalar, 1));
        }
        let pieces = cells.chunks(self.b.target.lanes(scalar) as usize);
        pieces.map(|cells| self.load_piece(cells, scalar)).collect_vec().into()
    }

    fn load_piece(&mut self, cells: &[Address], scalar: Scalar) -> Value {
        let neighbours = Run { start: cells[0].clone(), scalar, length: cells.len() as u32 };
        if cells.iter().zip(0..).all(|(cell, index)| *cell == neighbours.element(index)) {
            return self.load(neighbours.start, scalar, neighbours.length);
        }
        self.moves_lanes = true;
        let picks = cells.iter().map(|cell| self.load_around(cell, cells)).collect_vec();
        self.b.pick_lanes(&picks)
    }

    /// A cell as a lane of one of the vectors that cover its run: if there is a choice, one that has all the `others` too.
    fn load_around(&mut self, cell: &Address, others: &[Address]) -> Pick {
        let found = self.readable.iter().find_map(|run| Some((run.clone(), run.index_of(cell)?)));
        let (run, index) = found.expect("every loaded cell is in a run");
        let holds = |span: &Span, cell| run.index_of(cell).is_some_and(|index| span.range().contains(&index));
        let spans = cover(run.length, self.b.target.lanes(run.scalar)).filter(|span| holds(span, cell));
        let best = spans.min_by_key(|span| others.iter().any(|other| !holds(span, other)));
        let Span { first, lanes } = best.expect("the spans cover the run");
        Pick { vector: self.load(run.element(first), run.scalar, lanes), lane: index - first }
    }

    /// All values are computed, and so all loads made, before the first store.
    pub fn store(&mut self) {
        let mut results = BTreeMap::new();
        for (address, home) in &self.packed.stores {
            results.insert(address, self.pick(*home));
        }
        for run in runs(self.unrolled, results.keys().copied(), 0) {
            for span in cover(run.length, self.b.target.lanes(run.scalar)) {
                let picks = span.range().map(|index| results[&run.element(index)]).collect_vec();
                let is_in_order = |(a, b): (&Pick, &Pick)| *b == Pick { lane: a.lane + 1, ..*a };
                self.moves_lanes |= span.lanes == 1 || !picks.iter().tuple_windows().all(is_in_order);
                let value = self.b.pick_lanes(&picks);
                let address = self.address(&run.element(span.first), run.scalar);
                self.b.store(address, value, None);
            }
        }
    }
}
