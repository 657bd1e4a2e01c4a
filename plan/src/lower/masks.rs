//! Masks as vectors and as the bits of an integer, and the ways between the two.

use itertools::Itertools;

use super::vectors::Span;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast, Compare, Math, Op};
use crate::ir::types::{Scalar, low_bits};

/// The same mask in both forms; only the one that is used gets computed.
#[derive(Clone, Copy)]
pub struct Mask {
    pub vector: Value,
    pub bits: Value,
}

impl Builder {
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
        let together = match (scalar.bytes() as usize, masks.len().min(most.div_ceil(lanes) as usize)) {
            (_, count) if self.target.avx512 => 1 << count.ilog2(),
            _ if scalar.lanes(lanes).bytes() < 32 => 1,
            (size, count) if size <= count => size,
            (8, 2..) => 2,
            _ => 1,
        };
        let none = self.int(0);
        // The pieces are chained so that LLVM does not turn their joining into vector code.
        masks.chunks(together).rev().fold(none, |bits, masks| {
            let piece = self.packed_bits(masks, scalar);
            let raised = self.with(Binary::Shl, bits, lanes * together as u32 % 64);
            self.add(raised, piece)
        })
    }

    /// The opposite of a mask, if that is cheaper. AVX2 has no vector `not`, but it has `and not`.
    fn inverse(&mut self, mask: Value) -> Option<Value> {
        if let Some((a, b)) = self.as_binary(mask, Binary::Or) {
            let (other, inverse) = self.as_not(a).map(|a| (b, a)).or(self.as_not(b).map(|b| (a, b)))?;
            return Some(self.and_not(inverse, other));
        }
        let both = self.as_binary(mask, Binary::And).and_then(|(a, b)| self.as_not(a).zip(self.as_not(b)));
        both.map(|(a, b)| self.or(a, b)).or(self.as_not(mask))
    }

    /// The integers that AVX2 holds a mask in: as wide as what was compared, but within one register.
    fn compared_type(&self, mask: Value) -> Scalar {
        let sources = std::iter::successors(Some(mask), |&value| self[value].args.first().copied());
        let compared = sources.map(|value| self.scalar(value)).find(|&scalar| scalar != Scalar::Bool);
        let bits = compared.map_or(64, Scalar::bits).min(256 / self.lanes_of(mask).next_power_of_two().min(32));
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
            vectors = words.chunks(2).map(|pair| self.node(Op::PackWords, Scalar::I8.lanes(32), pair)).collect();
        }
        // The lower halves of all the registers have come first.
        let [half, lane] =
            [128, scalar.bits()].map(|bits| Scalar::integer(bits / count).expect("it is a byte or more"));
        let halves = self.reinterpret(vectors[0], half);
        let ordered = self.rearrange(halves, (0..2 * count).map(|at| at % 2 * count + at / 2));
        self.reinterpret(ordered, lane)
    }

    pub fn bits_mask(&mut self, bits: Value, span: Span) -> Value {
        // Left to itself, LLVM often builds such a mask one lane at a time.
        if let Some(scalar) =
            Scalar::integer(256 / span.lanes).filter(|scalar| scalar.bits() >= span.lanes && !self.target.avx512)
        {
            let skipped = span.first / scalar.bits() * scalar.bits();
            let shifted = self.with(Binary::LShr, bits, skipped);
            let narrow = self.cast(Cast::Trunc, shifted, scalar);
            let (everywhere, own) = (
                self.splat(narrow, span.lanes),
                self.lane_constants(scalar, span.range().map(|lane| 1 << (lane - skipped))),
            );
            let picked = self.and(everywhere, own);
            return self.compare(Compare::Equal, picked, own);
        }
        let bits = self.with(Binary::LShr, bits, span.first);
        if span.lanes == 1 {
            return self.cast(Cast::Trunc, bits, Scalar::Bool);
        }
        self.node(Op::FromBits, Scalar::Bool.lanes(span.lanes), &[bits])
    }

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
