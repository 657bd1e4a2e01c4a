//! What the integer operations compute. `None` is poison.

use super::op::{Binary, Cast, Compare};
use super::types::Scalar;

pub fn binary(op: Binary, ty: Scalar, a: u64, b: u64) -> Option<u64> {
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    let overflows = i128::from(signed_a) == ty.signed_range().0 && signed_b == -1;
    let signed_divisor = if b == 0 || overflows { 1 } else { signed_b };
    let shift = (b < ty.bits().into()).then_some(b);
    let bits = match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::SDiv => (signed_a / signed_divisor) as u64,
        Binary::SRem => (signed_a % signed_divisor) as u64,
        Binary::UDiv => a / b.max(1),
        Binary::URem => a % b.max(1),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << shift?,
        Binary::LShr => a >> shift?,
        Binary::AShr => (signed_a >> shift?) as u64,
        Binary::FAdd | Binary::FSub | Binary::FMul | Binary::FDiv => return None,
    };
    Some(bits & ty.all_ones())
}

pub fn cast(op: Cast, from: Scalar, to: Scalar, a: u64) -> Option<u64> {
    match op {
        Cast::Trunc | Cast::ZExt => Some(a & to.all_ones()),
        Cast::SExt => Some(from.signed(a) as u64 & to.all_ones()),
        Cast::Bits if from.bits() == to.bits() => Some(a),
        _ => None,
    }
}

pub fn compare(op: Compare, ty: Scalar, a: u64, b: u64) -> bool {
    let (x, y) = (float(ty, a), float(ty, b));
    match op {
        Compare::Equal => a == b,
        Compare::SignedLess => ty.signed(a) < ty.signed(b),
        Compare::UnsignedLess => a < b,
        Compare::FloatEqual => x == y,
        Compare::FloatLess => x < y,
        Compare::FloatLessOrEqual => x <= y,
        Compare::FloatLessOrGreater => x.partial_cmp(&y).is_some_and(|order| order.is_ne()),
        Compare::FloatOrdered => x.partial_cmp(&y).is_some(),
    }
}

pub fn float(ty: Scalar, bits: u64) -> f64 {
    if ty == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}
