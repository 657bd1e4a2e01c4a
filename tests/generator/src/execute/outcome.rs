//! What a call leaves behind, and when two such results count as alike.

use super::probe::Inputs;
use crate::scalar::Type;

#[derive(PartialEq)]
pub struct Outcome {
    regions: Vec<Vec<u8>>,
    errno: i32,
}

impl Outcome {
    /// LLVM leaves the sign of a computed NaN open, so it is cleared. No input has a NaN with a payload.
    pub fn new(inputs: &Inputs, mut regions: Vec<Vec<u8>>, errno: i32) -> Outcome {
        for (bytes, region) in regions.iter_mut().zip(&inputs.regions).filter(|(_, region)| region.written) {
            match region.ty {
                Type::F32 => replace(bytes, (-f32::NAN).to_le_bytes(), f32::NAN.to_le_bytes()),
                Type::F64 => replace(bytes, (-f64::NAN).to_le_bytes(), f64::NAN.to_le_bytes()),
                _ => {}
            }
        }
        Outcome { regions, errno }
    }

    /// Whether the arrays differ by no more than fusing other multiplies and adds would explain.
    pub fn is_close_to(&self, other: &Outcome, inputs: &Inputs) -> bool {
        let mut regions = itertools::izip!(&inputs.regions, &self.regions, &other.regions);
        regions.all(|(region, ours, theirs)| match region.ty {
            _ if ours == theirs => true,
            Type::F32 => are_close(ours, theirs, |bytes| f32::from_le_bytes(bytes).into()),
            Type::F64 => are_close(ours, theirs, f64::from_le_bytes),
            _ => false,
        })
    }
}

fn replace<const SIZE: usize>(bytes: &mut [u8], old: [u8; SIZE], new: [u8; SIZE]) {
    for element in bytes.as_chunks_mut().0 {
        if *element == old {
            *element = new;
        }
    }
}

fn are_close<const SIZE: usize>(ours: &[u8], theirs: &[u8], read: fn([u8; SIZE]) -> f64) -> bool {
    const TOLERANCE: f64 = 1e-3;
    // Zeros of two signs are not close: they can be all that shows of a stock build's loading the wrong element.
    let is_rounded_otherwise = |a: f64, b: f64| a != b && (a - b).abs() < TOLERANCE * (1.0 + a.abs());
    let mut pairs = ours.as_chunks().0.iter().zip(theirs.as_chunks().0);
    pairs.all(|(&a, &b)| a == b || is_rounded_otherwise(read(a), read(b)))
}
