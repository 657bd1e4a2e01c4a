//! Moves up to eight lanes by a table of permutations, indexed by the mask.
//!
//! To pack the lanes of the mask `0b1010`, row 10 of the table says to read lanes 1 and 3. The tables are computed here,
//! and become constants of the program.

use super::vectors::Span;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Cast, Op};
use crate::ir::program::LoadKind;
use crate::ir::types::{Scalar, Type};

/// A table has a row for every mask, so more lanes would crowd the data out of the cache.
pub const MOST_TABLE_LANES: u32 = 8;

/// Which lane each lane reads, given a mask.
#[derive(Clone, Copy, PartialEq)]
pub enum Move {
    /// The nearest set lane at or before it.
    Latest,
    /// The nearest set lane before it.
    Earlier,
    /// The last set lane of all.
    Last,
    /// Lane `n` reads the `n`-th set lane.
    Packed,
    /// The lane whose number is the count of set lanes before it.
    RankBefore,
    /// Likewise, counting the lane itself.
    RankAfter,
    /// The lane whose number is the count of set lanes after it.
    RankFromEnd,
}

impl Move {
    fn source(self, mask: u32, lane: u32) -> Option<u32> {
        let before = mask & ((1 << lane) - 1);
        let up_to = mask & ((2 << lane) - 1);
        match self {
            Self::Latest => up_to.checked_ilog2(),
            Self::Earlier => before.checked_ilog2(),
            Self::Last => mask.checked_ilog2(),
            Self::Packed => {
                Some((0..MOST_TABLE_LANES).filter(|at| mask >> at & 1 == 1).nth(lane as usize).unwrap_or(0))
            }
            Self::RankBefore => Some(before.count_ones()),
            Self::RankAfter => Some(up_to.count_ones()),
            Self::RankFromEnd => Some((mask ^ up_to).count_ones()),
        }
    }
}

impl Builder {
    /// The most lanes of this type that [`Self::move_lanes`] takes.
    pub fn table_lanes(scalar: Scalar) -> u32 {
        MOST_TABLE_LANES.min(32 / scalar.bytes())
    }

    /// Row `bits` of a table with a row for each mask of `lanes` lanes.
    fn table_row(&mut self, lanes: u32, bits: Value, entry: Scalar, row: impl Fn(u32) -> Vec<i64>) -> Value {
        let size = entry.bytes() as usize;
        let bytes = (0..1 << lanes).flat_map(&row).flat_map(|number| number.to_le_bytes().into_iter().take(size));
        let table = self.node(Op::Table(bytes.collect()), Scalar::I64, &[]);
        let ty = entry.lanes(row(0).len() as u32);
        let address = self.element(table, bits, ty.bytes());
        self.load(ty, address, LoadKind::Plain, None)
    }

    /// A mask of as many first lanes as `bits` has set. With `counts_last`, the last lane's bit is taken as set.
    pub fn first_lanes(&mut self, lanes: u32, bits: Value, counts_last: bool, scalar: Scalar) -> Value {
        // Where there are few rows, they are as long as those of the permutation, so that one offset finds both.
        let entry = if lanes == MOST_TABLE_LANES { Scalar::I8 } else { scalar };
        let always = u32::from(counts_last) << (lanes - 1);
        let row = |mask: u32| (0..lanes).map(|lane| -i64::from(lane < (mask | always).count_ones())).collect();
        let signs = self.table_row(lanes, bits, entry, row);
        let signs = self.cast(Cast::SExt, signs, scalar);
        self.less_than(signs, 0)
    }

    /// The lane numbers themselves, as integers of this type.
    pub fn lane_sources(&mut self, how: Move, lanes: u32, bits: Value, scalar: Scalar) -> Value {
        let row = |mask| (0..lanes).map(|lane| how.source(mask, lane).map_or(-1, i64::from)).collect();
        let narrow = self.table_row(lanes, bits, Scalar::I8, row);
        self.cast(Cast::ZExt, narrow, scalar)
    }

    /// A lane that has none to read takes its value from `otherwise`, if that is given.
    pub fn move_lanes(&mut self, how: Move, values: Value, bits: Value, otherwise: Option<Value>) -> Value {
        let ty = self[values].ty;
        // AVX2 permutes eight 32-bit units or sixteen bytes, so every element moves as a run of those.
        let (unit, register, op) = match ty.scalar.bytes() {
            4.. => (Scalar::I32, 8, Op::Permute),
            _ => (Scalar::I8, 16, Op::PermuteBytes),
        };
        let units = ty.bytes() / unit.bytes();
        let indexes = self.unit_sources(how, ty, unit, bits, otherwise.is_some());
        // LLVM loads 8 bytes into an integer register if they are frozen, so they are frozen once they have moved.
        let freezes_late = self[values].op == Op::Freeze && ty.bytes() <= 8;
        let values = if freezes_late { self[values].args[0] } else { values };
        let as_units = self.reinterpret(values, unit);
        let operands = [as_units, indexes].map(|short| self.padded(short, register * unit.bytes()));
        let moved = self.node(op, unit.lanes(register), &operands);
        let moved = if freezes_late { self.freeze(moved) } else { moved };
        let mut moved = self.slice(moved, Span { first: 0, lanes: units });
        if let Some(otherwise) = otherwise {
            moved = self.fill_gaps(moved, indexes, otherwise);
        }
        self.reinterpret(moved, ty.scalar)
    }

    /// For each unit of a vector, the unit that it reads, or -1. `signs_are_tested` if the caller looks for those.
    fn unit_sources(&mut self, how: Move, ty: Type, unit: Scalar, bits: Value, signs_are_tested: bool) -> Value {
        let run = ty.scalar.bytes() / unit.bytes();
        let units = ty.lanes * run;
        let source = move |mask, at: u32| how.source(mask, at / run).map_or(-1, |lane| (lane * run + at % run).into());
        if how == Move::Last && ty.scalar.bytes() == 4 {
            // All units read the same one, so a row needs a single entry.
            let last = self.table_row(ty.lanes, bits, unit, |mask| vec![source(mask, 0)]);
            return self.splat(last, units);
        }
        // Bytes spare the cache, but LLVM would extend them twice if their signs were tested too.
        let entry = if ty.lanes == MOST_TABLE_LANES && !signs_are_tested { Scalar::I8 } else { unit };
        let row = self.table_row(ty.lanes, bits, entry, |mask| (0..units).map(|at| source(mask, at)).collect());
        self.cast(Cast::SExt, row, unit)
    }

    /// Takes `otherwise` in the units whose indexes are negative.
    fn fill_gaps(&mut self, moved: Value, indexes: Value, otherwise: Value) -> Value {
        let ty = self[moved].ty;
        let is_gap = self.less_than(indexes, 0);
        let otherwise = self.reinterpret(otherwise, ty.scalar);
        // With AVX-512, a select would first copy the signs into a mask register.
        if self.target.avx512 && ty == Scalar::I32.lanes(8) {
            self.node(Op::Blend, ty, &[indexes, otherwise, moved])
        } else {
            self.select(is_gap, otherwise, moved)
        }
    }
}
