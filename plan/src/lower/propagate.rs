//! Gives each lane without a definition the value of the nearest earlier lane that has one.
//!
//! In `if (x[i] > 0) last = x[i]; y[i] = last;` the lanes `5 . . 7 . 2 . .` become `5 5 5 7 7 2 2 2`. Lanes in front of
//! the first definition take the carry.

use super::masks::Mask;
use super::scan::Scanned;
use super::tables::Move;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast, Compare, Op};
use crate::ir::types::{Scalar, Type, low_bits};

/// The most lanes of 32 bits or more in a register.
const MOST_WIDE_LANES: u32 = 16;

impl Builder {
    /// The most lanes of this type that one scan takes. Byte permutes stop at 256 bits.
    pub fn scan_lanes(&self, scalar: Scalar) -> u32 {
        if scalar.bytes() >= 4 { self.target.lanes(scalar) } else { 32 / scalar.bytes() }
    }

    /// `carry` holds, in every lane, the value from before the first.
    pub fn propagate(&mut self, values: Value, defined: Mask, carry: Value) -> Scanned {
        let ty = self[values].ty;
        let [before, after, carry] = if ty.lanes <= Self::table_lanes(ty.scalar) {
            [Move::Earlier, Move::Latest, Move::Last].map(|how| self.move_lanes(how, values, defined.bits, Some(carry)))
        } else if ty.scalar.bytes() >= 4 {
            let visible = [|lane| lane, |lane| lane + 1, |_| MOST_WIDE_LANES];
            visible.map(|visible| self.propagate_by_leading_zeros(values, defined.bits, carry, visible))
        } else {
            let after = self.propagate_bytes(values, defined.vector, carry);
            return self.scanned_from(carry, after);
        };
        Scanned { before, after, carry }
    }

    /// Each lane reads the highest defined one among the first `visible(lane)`.
    fn propagate_by_leading_zeros(
        &mut self,
        values: Value,
        bits: Value,
        carry: Value,
        visible: fn(u32) -> u32,
    ) -> Value {
        let ty = self[values].ty;
        let integer = ty.scalar.as_integer();
        let bits = self.cast(Cast::Trunc, bits, integer);
        let everywhere = self.splat(bits, ty.lanes);
        let windows = self.lane_constants(integer, (0..ty.lanes).map(|lane| low_bits(visible(lane)) as i64));
        let seen = self.and(everywhere, windows);
        let sources = self.highest_bit(seen);
        let none = self.equals(seen, 0);
        let moved = self.node(Op::Permute, ty, &[values, sources]);
        self.select(none, carry, moved)
    }

    /// The values after each iteration, for bytes and words. These are permuted only within each 16 bytes.
    fn propagate_bytes(&mut self, values: Value, defined: Value, carry: Value) -> Value {
        let ty = self[values].ty;
        let size = ty.scalar.bytes();
        let bytes = ty.bytes();
        let sources = self.source_bytes(ty, defined);
        let values = self.reinterpret(values, Scalar::I8);
        let carry = self.reinterpret(carry, Scalar::I8);
        let held = self.node(Op::PermuteBytes, Scalar::I8.lanes(bytes), &[values, sources]);
        let none = self.less_than(sources, 0);
        let mut after = self.select(none, carry, held);
        if bytes == 32 {
            // The upper half starts from where the lower half ends.
            let ends = self.rearrange(after, (0..32).map(|at| at / 16 * 16 + 16 - size + at % size));
            let incoming = self.shuffle(carry, ends, (0..16).chain(32..48));
            after = self.select(none, incoming, held);
        }
        self.reinterpret(after, ty.scalar)
    }

    /// For each byte, the one among its 16 that it reads, or -1. That is a running maximum of the defined bytes' numbers.
    fn source_bytes(&mut self, ty: Type, defined: Value) -> Value {
        let bytes = ty.bytes();
        // The numbers start at 1, which leaves 0 for "none".
        let numbers = self.lane_constants(Scalar::I8, (0..bytes).map(|at| (at % 16 + 1).into()));
        let numbers = self.reinterpret(numbers, ty.scalar);
        let none = self.constant(ty, 0);
        let marked = self.select(defined, numbers, none);
        let mut sources = self.reinterpret(marked, Scalar::I8);
        let none = self.constant_like(sources, 0);
        for distance in [1, 2, 4, 8].into_iter().filter(|&distance| distance >= ty.scalar.bytes()) {
            let picks = (0..bytes).map(|at| if at % 16 < distance { bytes + at } else { at - distance });
            let earlier = self.shuffle(sources, none, picks);
            let is_behind = self.compare(Compare::UnsignedLess, sources, earlier);
            sources = self.select(is_behind, earlier, sources);
        }
        self.with(Binary::Add, sources, -1)
    }
}
