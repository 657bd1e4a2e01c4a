//! Compress and expand: between the lanes of a mask and consecutive elements.

use super::masks::Mask;
use super::tables::Move;
use crate::ir::builder::Builder;
use crate::ir::form::Origin;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Op};
use crate::ir::program::LoadKind;
use crate::ir::types::{Scalar, low_bits};

/// Which element at a cursor each lane reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// Only the lanes that advance the cursor read, before they advance it.
    Advancing,
    /// Likewise, from a cursor that moves towards lower addresses.
    Retreating,
    /// Every lane reads, before it may advance the cursor.
    Before,
    /// Every lane reads, after it may have advanced the cursor.
    After,
}

impl Reading {
    pub fn is_by_every_lane(self) -> bool {
        matches!(self, Self::Before | Self::After)
    }
}

impl Builder {
    pub fn pack_lanes(&self, scalar: Scalar) -> u32 {
        if self.target.has_compress(scalar) { self.target.lanes(scalar) } else { Self::table_lanes(scalar) }
    }

    pub fn unpack_lanes(&self, scalar: Scalar, reading: Reading) -> u32 {
        if reading.is_by_every_lane() { Self::table_lanes(scalar) } else { self.pack_lanes(scalar) }
    }

    /// The lanes of the mask first; the others are unspecified.
    pub fn pack(&mut self, values: Value, kept: Mask) -> Value {
        let ty = self[values].ty;
        if self.target.compresses(ty) {
            return self.node(Op::Compress, ty, &[values, kept.vector]);
        }
        self.move_lanes(Move::Packed, values, kept.bits, None)
    }

    /// Reads exactly the elements that the lanes use, from a cursor that starts at `address`.
    pub fn unpack(
        &mut self,
        scalar: Scalar,
        address: Value,
        advances: Mask,
        reading: Reading,
        origin: Origin,
    ) -> Value {
        let (lanes, mut address, mut bits) = (self.lanes_of(advances.vector), address, advances.bits);
        if reading == Reading::After {
            // The same as reading before, from where the first lane reads, with each advance one lane sooner.
            let first = self.with(Binary::And, bits, 1);
            (address, bits) = (self.element(address, first, scalar.bytes()), self.with(Binary::LShr, bits, 1));
        }
        let count = if reading.is_by_every_lane() {
            let before_last = self.with(Binary::And, bits, low_bits(lanes - 1) as i64);
            let advanced = self.count_ones(before_last);
            self.with(Binary::Add, advanced, 1)
        } else {
            self.count_ones(bits)
        };
        let is_backward = reading == Reading::Retreating;
        if is_backward {
            let beyond = self.offset_by(address, scalar.bytes());
            address = self.element(beyond, count, -i64::from(scalar.bytes()));
        }
        let is_native = self.target.has_compress(scalar) && self.target.has_masked_access(scalar.lanes(lanes));
        if is_native && !reading.is_by_every_lane() {
            let oriented = |b: &mut Self, vector| if is_backward { b.reverse(vector) } else { vector };
            let mask = oriented(self, advances.vector);
            let spread = self.read(scalar, lanes, address, LoadKind::Expanding(mask), Some(origin));
            return oriented(self, spread);
        }
        let elements = if self.target.has_masked_access(scalar.lanes(lanes)) {
            let used = self.first_lanes(lanes, bits, reading.is_by_every_lane().into(), scalar.as_integer());
            self.read(scalar, lanes, address, LoadKind::Masked(used), Some(origin))
        } else {
            let one = self.int(1);
            let above = self.binary(Binary::Shl, one, count);
            let used = self.with(Binary::Add, above, -1);
            let from = self.readable_copy(address, scalar, lanes, used);
            self.read(scalar, lanes, from, LoadKind::WithinPage, None)
        };
        self.move_lanes(if is_backward { Move::RankFromEnd } else { Move::RankBefore }, elements, bits, None)
    }
}
