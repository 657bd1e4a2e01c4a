//! The values that an array starts with.

use fastrand::Rng;

use super::case::Case;
use super::rows::NULL_OFFSET;
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Array, Content, Element, Signature};

#[derive(Clone, Copy)]
enum Texture {
    Noise,
    /// A handful of values, with both zeros.
    Ties,
    /// Stretches of one value.
    Runs,
    /// New extremes keep coming.
    Slope(f64),
    /// Noise with NaNs, infinities, zeros and the type's limits.
    Specials,
    WholeRange,
}

/// How subscripts, or the rows behind pointers, follow one another.
#[derive(Clone, Copy)]
enum Order {
    Ascending,
    Descending,
    /// All distinct, but shuffled within groups.
    Shuffled,
    Random,
}

pub struct Filler<'a> {
    rng: Rng,
    signature: &'a Signature,
    case: &'a Case,
    array: Array,
    texture: Texture,
    order: Order,
    /// The distance between rows where it does not follow from their length, and the length of a sparse row.
    spacing: i64,
    previous: f64,
}

impl<'a> Filler<'a> {
    pub fn new(signature: &'a Signature, case: &'a Case, number: usize) -> Self {
        use Texture::*;
        let array = signature.arrays[number];
        let mut rng = Rng::stream(case.seed, number);
        let texture = match rng.u32(..10) {
            ..4 if case.extreme => rng.pick(&[Specials, WholeRange]),
            4 if array.ty.is_float() => Specials,
            _ => rng.pick(&[Noise, Noise, Noise, Noise, Ties, Ties, Runs, Slope(1.0), Slope(-1.0)]),
        };
        let order = rng.pick(&[Order::Ascending, Order::Descending, Order::Shuffled, Order::Shuffled, Order::Random]);
        let spacing = rng.i64(1..=17);
        Filler { rng, signature, case, array, texture, order, spacing, previous: 0.0 }
    }

    /// Fills bytes that start this far from the array's element 0.
    pub fn fill(&mut self, offset: isize, bytes: &mut [u8]) {
        let size = self.array.ty.bytes();
        for (position, scalar) in (offset as i64 / size as i64..).zip(bytes.chunks_exact_mut(size)) {
            scalar.copy_from_slice(&self.next(position).to_le_bytes()[..size]);
        }
    }

    fn holds(&mut self) -> bool {
        self.rng.f64() < self.case.density
    }

    fn next(&mut self, position: i64) -> u64 {
        let Array { ty, content, .. } = self.array;
        match content {
            Content::Flags => u64::from(self.holds()) * self.rng.pick(&[1, 1, 1, 2, 3, 4, 128]),
            Content::Bitmap => (0..8 * ty.bytes()).fold(0, |word, bit| word | u64::from(self.holds()) << bit),
            Content::Holes if !self.holds() => bits(ty, f64::NAN),
            Content::Holes | Content::Values => match self.array.element {
                Element::MixedStruct(fields) => {
                    self.value(self.array.field_type(position.rem_euclid(fields as i64) as usize))
                }
                _ => self.value(ty),
            },
            Content::Indexes(axis) => self.reordered(position).rem_euclid(self.case.extents[axis].max(1)) as u64,
            Content::Count(axis) => self.case.extents[axis] as u64,
            Content::Offsets => (position * self.spacing + self.rng.i64(0..=self.spacing)) as u64,
            Content::Links if position < 64 => self.rng.u64(..4),
            Content::Links => ty.limits().1 as u64,
            Content::Rows { optional: true, .. } if !self.holds() => NULL_OFFSET as u64,
            Content::Rows { array, axis, .. } => self.row_offset(position, array, axis) as u64,
        }
    }

    fn reordered(&mut self, position: i64) -> i64 {
        match self.order {
            Order::Ascending => position,
            Order::Descending => -position,
            Order::Shuffled => position ^ self.spacing,
            Order::Random => self.rng.i64(0..64),
        }
    }

    fn row_offset(&mut self, position: i64, array: usize, axis: usize) -> i64 {
        let pitch = if self.case.irregular { self.spacing } else { self.case.extents[axis] + self.spacing + 3 };
        self.reordered(position) * pitch * self.signature.arrays[array].element_bytes() as i64
    }

    fn value(&mut self, ty: Type) -> u64 {
        let noise = self.rng.f64() * 200.0 - if ty.is_unsigned() { 0.0 } else { 100.0 };
        let texture = self.texture;
        self.previous = match texture {
            Texture::Ties => self.rng.pick(&[0.0, -0.0, 0.0, -0.0, 1.0, -1.0, 2.0]),
            Texture::Runs | Texture::Slope(_) if !self.holds() => self.previous,
            Texture::Slope(sign) => self.previous + sign * self.rng.f64() * 3.0,
            Texture::Specials if self.rng.chance(8) => return self.special(ty),
            Texture::WholeRange if ty.is_float() => noise * 2f64.powi(self.rng.i32(-40..40)),
            Texture::WholeRange => return self.rng.u64(..),
            _ => noise,
        };
        bits(ty, self.previous)
    }

    fn special(&mut self, ty: Type) -> u64 {
        if ty.is_float() {
            return bits(ty, self.rng.pick(&[f64::NAN, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, 1e-40]));
        }
        let (lowest, highest) = ty.limits();
        self.rng.pick(&[lowest, lowest + 1, highest, highest - 1, -1, 0]) as u64
    }
}

fn bits(ty: Type, value: f64) -> u64 {
    match ty {
        Type::F32 => u64::from((value as f32).to_bits()),
        Type::F64 => value.to_bits(),
        _ => value as i64 as u64,
    }
}
