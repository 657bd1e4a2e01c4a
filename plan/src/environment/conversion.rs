//! Converts floats to unsigned integers without raising invalid.
//!
//! AVX2 converts only to signed ones. LLVM converts both `x` and `x - 2^31` and picks one, so that `(unsigned)3e9`
//! raises invalid, which it does not in scalar code.

use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast, Compare, Math};
use crate::ir::types::Scalar;

impl Builder {
    pub fn to_unsigned(&mut self, number: Value, to: Scalar) -> Value {
        let ty = self[number].ty;
        if to != Scalar::I32 || !ty.is_vector() || self.target.avx512 {
            return self.cast(Cast::FpToUi, number, to);
        }
        let half = self.constant(ty, ty.scalar.float_bits(2f64.powi(31)));
        let zero = self.constant(ty, 0);
        let is_high = self.compare(Compare::FloatLessOrEqual, half, number);
        let excess = self.select(is_high, half, zero);
        let excess = self.math(Math::Fence, &[excess]);
        let reduced = self.binary(Binary::FSub, number, excess);
        let low = self.cast(Cast::FpToSi, reduced, to);
        let high = self.with(Binary::Xor, low, i32::MIN);
        self.select(is_high, high, low)
    }
}
