//! Masks as vectors and as the bits of an integer, and the ways between the two.
//!
//! A blend wants a vector; a table lookup, a count or a branch wants bits. AVX-512 has a register that serves both.
//! AVX2 holds a mask as integers of all ones or zero, and moves their signs to an integer, one register at a time.

use itertools::Itertools;

use super::vectors::Span;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast, Compare, Math, Op};
use crate::ir::types::{Scalar, low_bits};

/// The size of an AVX2 register, which is also the most lanes whose signs one instruction moves.
const REGISTER_BYTES: u32 = 32;
const REGISTER_BITS: u32 = 8 * REGISTER_BYTES;

/// The same mask in both forms; only the one that is used gets computed.
#[derive(Clone, Copy)]
pub struct Mask {
    pub vector: Value,
    pub bits: Value,
}

impl Builder {
    /// A bit for each lane, the first lane's lowest.
    pub fn mask_bits(&mut self, mask: Value) -> Value {
        self.joined_bits(&[mask], 1)
    }

    /// The bits of equal masks laid end to end. Up to `most` lanes are joined while they are still vectors.
    pub fn joined_bits(&mut self, masks: &[Value], most: u32) -> Value {
        let lanes = self.lanes_of(masks[0]);
        if let Some(inverses) = masks.iter().map(|&mask| self.inverse(mask)).collect::<Option<Vec<_>>>() {
            let bits = self.joined_bits(&inverses, most);
            return self.with(Binary::Xor, bits, low_bits(lanes * masks.len() as u32) as i64);
        }
        let scalar = self.compared_type(masks[0]);
        let wanted = masks.len().min(most.div_ceil(lanes) as usize);
        let together = self.masks_per_move(scalar, lanes, wanted);
        let mut bits = self.int(0);
        // The pieces are chained so that LLVM does not turn their joining into vector code.
        for masks in masks.chunks(together).rev() {
            let piece = self.packed_bits(masks, scalar);
            let raised = self.with(Binary::Shl, bits, lanes * together as u32 % u64::BITS);
            bits = self.add(raised, piece);
        }
        bits
    }

    /// How many masks to join before their bits are moved, up to `wanted`.
    fn masks_per_move(&self, scalar: Scalar, lanes: u32, wanted: usize) -> usize {
        // AVX2 moves the signs of bytes and of 32-bit lanes, so full registers are narrowed to one of those.
        let narrowed_to_bytes = scalar.bytes() as usize;
        if self.target.avx512 {
            1 << wanted.ilog2()
        } else if scalar.lanes(lanes).bytes() < REGISTER_BYTES {
            1
        } else if narrowed_to_bytes <= wanted {
            narrowed_to_bytes
        } else if scalar == Scalar::I64 {
            wanted.min(2)
        } else {
            1
        }
    }

    /// The opposite of a mask, if that is cheaper. AVX2 has no vector `not`, but it has `and not`.
    fn inverse(&mut self, mask: Value) -> Option<Value> {
        if let Some((a, b)) = self.as_binary(mask, Binary::Or) {
            return match (self.as_not(a), self.as_not(b)) {
                (Some(not_a), _) => Some(self.and_not(not_a, b)),
                (_, Some(not_b)) => Some(self.and_not(not_b, a)),
                _ => None,
            };
        }
        if let Some((a, b)) = self.as_binary(mask, Binary::And) {
            let not_a = self.as_not(a)?;
            let not_b = self.as_not(b)?;
            return Some(self.or(not_a, not_b));
        }
        self.as_not(mask)
    }

    /// The integers that AVX2 holds a mask in: as wide as what was compared, but within one register.
    fn compared_type(&self, mask: Value) -> Scalar {
        let sources = std::iter::successors(Some(mask), |&value| self[value].args.first().copied());
        let compared = sources.map(|value| self.scalar(value)).find(|&scalar| scalar != Scalar::Bool);
        let room = REGISTER_BITS / self.lanes_of(mask).next_power_of_two().min(REGISTER_BYTES);
        let bits = compared.unwrap_or(Scalar::I64).bits().min(room);
        Scalar::integer(bits).expect("both are sizes of integers")
    }

    /// The bits of masks that fit into one register, once they are narrowed.
    fn packed_bits(&mut self, masks: &[Value], scalar: Scalar) -> Value {
        let lanes = self.lanes_of(masks[0]);
        if lanes == 1 {
            return self.cast(Cast::ZExt, masks[0], Scalar::I64);
        }
        if self.target.avx512 || masks.len() == 1 && self.bits_of(masks[0]).is_some() {
            let whole = self.concat(masks);
            return self.node(Op::ToBits, Scalar::I64, &[whole]);
        }
        let signs = if let [mask] = *masks {
            // No instruction moves the signs of words.
            let signs = self.cast(Cast::SExt, mask, if scalar == Scalar::I16 { Scalar::I8 } else { scalar });
            self.padded(signs, self[signs].ty.bytes().next_power_of_two().max(16))
        } else {
            self.narrowed(masks, scalar)
        };
        self.node(Op::SignBits, Scalar::I64, &[signs])
    }

    /// The lanes of several full registers in one.
    fn narrowed(&mut self, masks: &[Value], scalar: Scalar) -> Value {
        let count = masks.len() as u32;
        let mut vectors = masks.iter().map(|&mask| self.cast(Cast::SExt, mask, scalar)).collect_vec();
        while vectors.len() > 1 {
            let words = vectors.iter().map(|&vector| self.reinterpret(vector, Scalar::I16)).collect_vec();
            vectors =
                words.chunks(2).map(|pair| self.node(Op::PackWords, Scalar::I8.lanes(REGISTER_BYTES), pair)).collect();
        }
        let narrowed = |bits: u32| Scalar::integer(bits / count).expect("it is a byte or more");
        // Packing works within 16 bytes, so the lower halves of all the registers have come first.
        let halves = self.reinterpret(vectors[0], narrowed(REGISTER_BITS / 2));
        let ordered = self.rearrange(halves, (0..2 * count).map(|at| at % 2 * count + at / 2));
        self.reinterpret(ordered, narrowed(scalar.bits()))
    }

    /// The vector mask of a span of the bits.
    pub fn bits_mask(&mut self, bits: Value, span: Span) -> Value {
        // Left to itself, LLVM often builds such a mask one lane at a time.
        if !self.target.avx512
            && let Some(scalar) = Scalar::integer(REGISTER_BITS / span.lanes)
            && scalar.bits() >= span.lanes
        {
            return self.test_own_bits(bits, span, scalar);
        }
        let bits = self.with(Binary::LShr, bits, span.first);
        if span.lanes == 1 {
            return self.cast(Cast::Trunc, bits, Scalar::Bool);
        }
        self.node(Op::FromBits, Scalar::Bool.lanes(span.lanes), &[bits])
    }

    /// Gives every lane the bits, in an integer that has room for the span's, and lets each test its own.
    fn test_own_bits(&mut self, bits: Value, span: Span, scalar: Scalar) -> Value {
        let skipped = span.first / scalar.bits() * scalar.bits();
        let shifted = self.with(Binary::LShr, bits, skipped);
        let narrow = self.cast(Cast::Trunc, shifted, scalar);
        let everywhere = self.splat(narrow, span.lanes);
        let own = self.lane_constants(scalar, span.range().map(|lane| 1 << (lane - skipped)));
        let picked = self.and(everywhere, own);
        self.compare(Compare::Equal, picked, own)
    }

    /// The bits of a span, moved down to the lowest.
    pub fn bits_in(&mut self, bits: Value, span: Span) -> Value {
        let shifted = self.with(Binary::LShr, bits, span.first);
        self.with(Binary::And, shifted, low_bits(span.lanes) as i64)
    }

    pub fn count_ones(&mut self, bits: Value) -> Value {
        self.math(Math::CountOnes, &[bits])
    }

    /// The number of the highest set bit, or -1.
    pub fn highest_bit(&mut self, bits: Value) -> Value {
        let zeros = self.math(Math::LeadingZeros, &[bits]);
        let highest = self.scalar(bits).bits() - 1;
        let top = self.constant_like(bits, highest.into());
        self.sub(top, zeros)
    }
}
