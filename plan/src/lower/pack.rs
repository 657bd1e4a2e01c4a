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
    /// Every lane reads, before it may advance the cursor.
    Before,
    /// Every lane reads, after it may have advanced the cursor.
    After,
}

impl Builder {
    pub fn pack_lanes(&self, scalar: Scalar) -> u32 {
        if self.target.has_compress(scalar) { self.target.lanes(scalar) } else { Self::table_lanes(scalar) }
    }

    pub fn unpack_lanes(&self, scalar: Scalar, reading: Reading) -> u32 {
        if reading == Reading::Advancing { self.pack_lanes(scalar) } else { Self::table_lanes(scalar) }
    }

    /// The lanes of the mask first; the others are unspecified.
    pub fn pack(&mut self, values: Value, kept: Mask) -> Value {
        let ty = self[values].ty;
        if self.target.has_compress(ty.scalar) {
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
        let lanes = self.lanes_of(advances.vector);
        if reading == Reading::Advancing
            && self.target.has_compress(scalar)
            && self.target.has_masked_access(scalar.lanes(lanes))
        {
            return self.read(scalar, lanes, address, LoadKind::Expanding(advances.vector), Some(origin));
        }
        let (mut address, mut bits) = (address, advances.bits);
        if reading == Reading::After {
            // The same as reading before, from where the first lane reads, with each advance one lane sooner.
            let first = self.with(Binary::And, bits, 1);
            (address, bits) = (self.element(address, first, scalar.bytes()), self.with(Binary::LShr, bits, 1));
        }
        let count = if reading == Reading::Advancing {
            self.count_ones(bits)
        } else {
            let before_last = self.with(Binary::And, bits, low_bits(lanes - 1) as i64);
            let advanced = self.count_ones(before_last);
            self.with(Binary::Add, advanced, 1)
        };
        let elements = if self.target.has_masked_access(scalar.lanes(lanes)) {
            let used = self.first_lanes(lanes, bits, (reading != Reading::Advancing).into(), scalar.as_integer());
            self.read(scalar, lanes, address, LoadKind::Masked(used), Some(origin))
        } else {
            let one = self.int(1);
            let above = self.binary(Binary::Shl, one, count);
            let used = self.with(Binary::Add, above, -1);
            let from = self.readable_copy(address, scalar, lanes, used);
            self.read(scalar, lanes, from, LoadKind::WithinPage, None)
        };
        self.move_lanes(Move::RankBefore, elements, bits, None)
    }
}
