//! Writes the program of a block: the guard, the loads of whole rows, the templates, and the stores of whole rows.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::packs::{Column, Packed};
use super::unroll::{Address, Unrolled};
use crate::cost::race::Call;
use crate::ir::builder::Builder;
use crate::ir::form::Form;
use crate::ir::graph::Value;
use crate::ir::program::{LoadKind, Program, Statement, Variable};
use crate::ir::types::Scalar;
use crate::lower::shuffles::{Pick, cover};
use crate::lower::vectors::Span;
use crate::lower::widen::{Lanes, Wide};
use crate::target::Target;

/// One vector reads across this many unused bytes between two cells, such as a pixel's alpha.
const LONGEST_GAP: i128 = 12;

pub struct Emitted {
    pub program: Program,
    /// Some vector is loaded or stored in another order than it is computed in.
    pub moves_lanes: bool,
}

/// Neighbouring elements of one type.
#[derive(Clone)]
struct Run {
    start: Address,
    scalar: Scalar,
    length: u32,
}

struct Emitter<'a> {
    b: Builder,
    unrolled: &'a Unrolled,
    lanes: Lanes<'a>,
    /// What may be loaded.
    readable: Vec<Run>,
    loaded: FxHashMap<(Address, u32), Value>,
    moves_lanes: bool,
}

pub fn program(unrolled: &Unrolled, packed: &Packed, guard: Value, form: &Form, target: Target) -> Emitted {
    let graph = &unrolled.graph;
    let closed_forms = FxHashMap::default();
    let mut emitter = Emitter {
        b: Builder::new(target, unrolled.finals.iter().map(|&value| graph[value].ty)),
        unrolled,
        lanes: Lanes::new(graph, &closed_forms).widened(form.root.counter, packed.width),
        readable: runs(unrolled, unrolled.cells.keys(), if form.sanitized { 0 } else { LONGEST_GAP }),
        loaded: FxHashMap::default(),
        moves_lanes: false,
    };
    emitter.enter(guard);
    for (leaf, column) in &packed.columns {
        let wide = match column {
            Column::Cells(cells) => emitter.load_column(cells),
            Column::Known(values) => emitter.build_column(values),
        };
        emitter.lanes.bind(*leaf, wide);
    }
    emitter.store(packed);
    emitter.finish(packed)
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
    fn enter(&mut self, guard: Value) {
        let iterations = self.b.int(self.unrolled.trips);
        let sizes = Call { iterations, inner: None, is_promising: false }.sizes(&mut self.b);
        self.b.push(Statement::Dispatch(sizes));
        let is_safe = self.lanes.scalar(&mut self.b, guard);
        let is_unsafe = self.b.not(is_safe);
        self.b.decline_if(is_unsafe);
    }

    fn finish(mut self, packed: &Packed) -> Emitted {
        let b = &mut self.b;
        let mut finals = self.unrolled.finals.iter().map(|&value| self.lanes.scalar(b, value)).collect_vec();
        for (total, terms) in self.unrolled.totals.iter().zip(&packed.terms) {
            let pieces = terms.iter().flat_map(|&term| self.lanes.pieces(b, term)).collect_vec();
            let combined = b.reduce(&pieces, |b, x, y| total.op.apply(b, x, y));
            finals[total.position] = total.op.apply(b, finals[total.position], combined);
        }
        for (value, at) in finals.into_iter().zip(0..) {
            self.b.set(Variable(at), value);
        }
        self.b.push(Statement::Finish);
        Emitted { program: self.b.finish(self.unrolled.finals.len()), moves_lanes: self.moves_lanes }
    }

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

    fn load_column(&mut self, cells: &[Address]) -> Wide {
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
        let picks = cells.iter().map(|cell| self.load_around(cell)).collect_vec();
        self.b.pick_lanes(&picks)
    }

    /// A cell as a lane of one of the vectors that cover its run.
    fn load_around(&mut self, cell: &Address) -> Pick {
        let found = self.readable.iter().find_map(|run| Some((run.clone(), run.index_of(cell)?)));
        let (run, index) = found.expect("every cell is in a run");
        let mut spans = cover(run.length, self.b.target.lanes(run.scalar));
        let Span { first, lanes } = spans.find(|span| span.range().contains(&index)).expect("the spans cover the run");
        Pick { vector: self.load(run.element(first), run.scalar, lanes), lane: index - first }
    }

    fn build_column(&mut self, values: &[Value]) -> Wide {
        let b = &mut self.b;
        let scalars = values.iter().map(|&value| self.lanes.scalar(b, value)).collect_vec();
        let scalar = b.scalar(scalars[0]);
        let lanes = b.target.lanes(scalar) as usize;
        let build = |piece: &[Value]| match piece.iter().map(|&lane| b.signed_of(lane)).collect::<Option<Vec<_>>>() {
            Some(constants) => b.lane_constants(scalar, constants),
            None => b.build(piece),
        };
        scalars.chunks(lanes).map(build).collect_vec().into()
    }

    fn store(&mut self, packed: &Packed) {
        let mut results = BTreeMap::new();
        for pack in &packed.packs {
            let pieces = self.lanes.pieces(&mut self.b, pack.template);
            for (address, lane) in pack.addresses.iter().zip(0..) {
                results.insert(address, Pick::of(&self.b, &pieces, lane));
            }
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
