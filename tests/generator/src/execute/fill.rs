//! The values that an array starts with.

use fastrand::Rng;

use super::case::Case;
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Array, Content};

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

pub struct Filler {
    rng: Rng,
    array: Array,
    density: f64,
    texture: Texture,
    previous: f64,
}

impl Filler {
    pub fn new(case: &Case, number: usize, array: Array) -> Filler {
        use Texture::*;
        let mut rng = Rng::stream(case.seed, number);
        let texture = match rng.u32(..10) {
            ..4 if case.extreme => rng.pick(&[Specials, WholeRange]),
            4 if array.ty.is_float() => Specials,
            _ => rng.pick(&[Noise, Noise, Noise, Noise, Ties, Ties, Runs, Slope(1.0), Slope(-1.0)]),
        };
        Filler { rng, array, density: case.density, texture, previous: 0.0 }
    }

    pub fn fill(&mut self, bytes: &mut [u8]) {
        let size = self.array.ty.bytes();
        for element in bytes.chunks_exact_mut(size) {
            element.copy_from_slice(&self.next().to_le_bytes()[..size]);
        }
    }

    fn holds(&mut self) -> bool {
        self.rng.f64() < self.density
    }

    fn next(&mut self) -> u64 {
        let Array { ty, content, .. } = self.array;
        match content {
            Content::Flags => u64::from(self.holds()) * self.rng.pick(&[1, 1, 1, 2, 3, 4, 128]),
            Content::Bitmap => (0..8 * ty.bytes()).fold(0, |word, bit| word | u64::from(self.holds()) << bit),
            Content::Holes if !self.holds() => bits(ty, f64::NAN),
            Content::Holes | Content::Values => self.value(),
        }
    }

    fn value(&mut self) -> u64 {
        let (ty, texture) = (self.array.ty, self.texture);
        let noise = self.rng.f64() * 200.0 - if ty.is_unsigned() { 0.0 } else { 100.0 };
        self.previous = match texture {
            Texture::Ties => self.rng.pick(&[0.0, -0.0, 0.0, -0.0, 1.0, -1.0, 2.0]),
            Texture::Runs | Texture::Slope(_) if !self.holds() => self.previous,
            Texture::Slope(sign) => self.previous + sign * self.rng.f64() * 3.0,
            Texture::Specials if self.rng.chance(8) => return self.special(),
            Texture::WholeRange if ty.is_float() => noise * 2f64.powi(self.rng.i32(-40..40)),
            Texture::WholeRange => return self.rng.u64(..),
            _ => noise,
        };
        bits(ty, self.previous)
    }

    fn special(&mut self) -> u64 {
        let ty = self.array.ty;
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
