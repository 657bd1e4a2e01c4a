//! Compress and expand: between the lanes of a mask and consecutive elements.
//!
//! `if (keep[i]) out[k++] = x[i];` packs the kept lanes, and `y[i] = present[i] ? dense[k++] : 0;` unpacks elements into
//! lanes. AVX-512 has instructions for both. Elsewhere the mask picks a permutation from a table.

use super::masks::Mask;
use super::tables::Move;
use crate::ir::builder::Builder;
use crate::ir::form::Origin;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Op};
use crate::ir::program::LoadKind;
use crate::ir::types::{Scalar, Type, low_bits};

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

/// The consecutive elements that the lanes of a vector read.
struct Used {
    /// The address of the lowest.
    lowest: Value,
    count: Value,
    /// A bit for each lane after which the next element is read.
    advances: Value,
}

impl Builder {
    /// The most lanes of this type that [`Self::pack`] takes.
    pub fn pack_lanes(&self, scalar: Scalar) -> u32 {
        if self.target.has_compress(scalar) { self.target.lanes(scalar) } else { Self::table_lanes(scalar) }
    }

    /// The most lanes of this type that [`Self::unpack`] gives.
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
        let ty = scalar.lanes(self.lanes_of(advances.vector));
        let used = self.used_elements(ty, address, advances.bits, reading);
        let is_backward = reading == Reading::Retreating;
        let is_native = self.target.has_compress(scalar) && self.target.has_masked_access(ty);
        if is_native && !reading.is_by_every_lane() {
            let oriented = |b: &mut Self, vector| if is_backward { b.reverse(vector) } else { vector };
            let mask = oriented(self, advances.vector);
            let spread = self.read(scalar, ty.lanes, used.lowest, LoadKind::Expanding(mask), Some(origin));
            return oriented(self, spread);
        }
        let elements = self.read_used(ty, &used, reading, origin);
        let how = if is_backward { Move::RankFromEnd } else { Move::RankBefore };
        self.move_lanes(how, elements, used.advances, None)
    }

    fn used_elements(&mut self, ty: Type, cursor: Value, mut advances: Value, reading: Reading) -> Used {
        let size = i64::from(ty.scalar.bytes());
        let mut lowest = cursor;
        if reading == Reading::After {
            // The same as reading before, from where the first lane reads, with each advance one lane sooner.
            let first = self.with(Binary::And, advances, 1);
            lowest = self.element(cursor, first, size);
            advances = self.with(Binary::LShr, advances, 1);
        }
        let count = if reading.is_by_every_lane() {
            let before_last = self.with(Binary::And, advances, low_bits(ty.lanes - 1) as i64);
            let advanced = self.count_ones(before_last);
            self.with(Binary::Add, advanced, 1)
        } else {
            self.count_ones(advances)
        };
        if reading == Reading::Retreating {
            let beyond = self.offset_by(cursor, size);
            lowest = self.element(beyond, count, -size);
        }
        Used { lowest, count, advances }
    }

    /// The used elements, in the first lanes of a vector.
    fn read_used(&mut self, ty: Type, used: &Used, reading: Reading, origin: Origin) -> Value {
        let Type { scalar, lanes } = ty;
        if self.target.has_masked_access(ty) {
            let mask = self.first_lanes(lanes, used.advances, reading.is_by_every_lane(), scalar.as_integer());
            return self.read(scalar, lanes, used.lowest, LoadKind::Masked(mask), Some(origin));
        }
        let one = self.int(1);
        let above = self.binary(Binary::Shl, one, used.count);
        let bits = self.with(Binary::Add, above, -1);
        let from = self.readable_copy(used.lowest, scalar, scalar.bytes(), lanes, bits);
        self.read(scalar, lanes, from, LoadKind::WithinPage, None)
    }
}
