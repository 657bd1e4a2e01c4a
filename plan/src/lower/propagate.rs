//! Gives each lane without a definition the value of the nearest earlier lane that has one.

use super::masks::Mask;
use super::scan::Scanned;
use super::tables::Move;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast, Compare, Op};
use crate::ir::types::{Scalar, low_bits};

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
            let visible = [|lane| lane, |lane| lane + 1, |_| 16];
            visible.map(|visible| self.propagate_by_leading_zeros(values, defined.bits, carry, visible))
        } else {
            let after = self.propagate_bytes(values, defined.vector, carry);
            [self.shift_in(carry, after), after, self.splat_last(after)]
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
        let (sources, none) = (self.highest_bit(seen), self.equals(seen, 0));
        let moved = self.node(Op::Permute, ty, &[values, sources]);
        self.select(none, carry, moved)
    }

    /// A running maximum of the defined lanes' byte numbers is the shuffle for each 16 bytes.
    fn propagate_bytes(&mut self, values: Value, defined: Value, carry: Value) -> Value {
        let ty = self[values].ty;
        let (size, bytes) = (ty.scalar.bytes(), ty.bytes());
        let numbers = self.lane_constants(Scalar::I8, (0..bytes).map(|at| (at % 16 + 1).into()));
        let (numbers, zero) = (self.reinterpret(numbers, ty.scalar), self.constant(ty, 0));
        let marked = self.select(defined, numbers, zero);
        let (mut sources, zero) = (self.reinterpret(marked, Scalar::I8), self.reinterpret(zero, Scalar::I8));
        let zero = self.constant_like(zero, 0);
        for distance in (size.ilog2()..4).map(|step| 1 << step) {
            let earlier = self.shuffle(
                sources,
                zero,
                (0..bytes).map(|at| if at % 16 < distance { bytes + at } else { at - distance }),
            );
            let is_later = self.compare(Compare::UnsignedLess, sources, earlier);
            sources = self.select(is_later, earlier, sources);
        }
        let sources = self.with(Binary::Add, sources, -1);
        let [values, carry] = [values, carry].map(|vector| self.reinterpret(vector, Scalar::I8));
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
}
