//! Operations that x86 lacks for vectors, and that LLVM would make one lane at a time.
//!
//! | Operation | As in | Made of |
//! |---|---|---|
//! | a conversion that saturates | Rust's `x as u8` | a clamp and a plain conversion |
//! | a division by a variable, of up to 32 bits | `level[i] / step[i]` | a division of doubles |
//! | a conversion of 64 bits to a double, before AVX-512 | `(state >> 11) * 0x1p-53` | a sum of its halves |

use super::vectors::Span;
use crate::ir::builder::Builder;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast, Compare, Math, Op};
use crate::ir::types::Scalar;

/// Whether the vector form of a value is made here.
pub fn is_emulated(graph: &Graph, value: Value) -> bool {
    let node = &graph[value];
    let is_lacking = match node.op {
        Op::Math(Math::ToSignedSat | Math::ToUnsignedSat) => true,
        Op::Binary(op, _) => op.divides_integers() && graph.bits_of(node.args[1]).is_none(),
        _ => false,
    };
    is_lacking && matches!(node.ty.scalar, Scalar::I8 | Scalar::I16 | Scalar::I32)
}

impl Builder {
    /// The operation must be one that [`is_emulated`].
    pub(super) fn emulate(&mut self, op: &Op, result: Scalar, args: &[Value]) -> Value {
        let widest = if matches!(op, Op::Binary(..)) { Scalar::F64 } else { self.scalar(args[0]) };
        let mut parts = Vec::new();
        for span in Span::cut(self.lanes_of(args[0]), self.target.lanes(widest)) {
            let first = self.slice(args[0], span);
            parts.push(match *op {
                Op::Binary(op, _) => {
                    let divisor = self.slice(args[1], span);
                    self.divide(op, first, divisor)
                }
                _ => self.saturate(first, result, *op == Op::Math(Math::ToSignedSat)),
            });
        }
        let whole = self.concat(&parts);
        self.cast(Cast::Trunc, whole, result)
    }

    /// Whether this is a vector of 64-bit integers that the target cannot convert to doubles.
    pub(super) fn lacks_conversion(&self, integers: Value, to: Scalar) -> bool {
        let from = self[integers].ty;
        from.is_vector() && from.scalar == Scalar::I64 && to == Scalar::F64 && !self.target.avx512
    }

    /// Each half becomes the low bits of a double's mantissa. Only their sum is rounded.
    pub(super) fn long_to_double(&mut self, integers: Value, is_signed: bool) -> Value {
        let low_base = 2f64.powi(52);
        let high_base = 2f64.powi(84);
        // A signed upper half is raised by 2^31, so that it is not negative.
        let (sign_bit, raised_by) = if is_signed { (1 << 31, 2f64.powi(63)) } else { (0, 0.0) };
        let low = self.with(Binary::And, integers, u32::MAX);
        let low = self.with(Binary::Or, low, low_base.to_bits() as i64);
        let high = self.with(Binary::LShr, integers, u32::BITS);
        let high = self.with(Binary::Xor, high, high_base.to_bits() as i64 | sign_bit);
        let [low, high] = [low, high].map(|bits| self.reinterpret(bits, Scalar::F64));
        let ty = self[low].ty;
        let excess = self.constant(ty, (high_base + raised_by + low_base).to_bits());
        let reduced = self.binary(Binary::FSub, high, excess);
        self.binary(Binary::FAdd, reduced, low)
    }

    /// As an `I32`. A NaN gives zero.
    fn saturate(&mut self, number: Value, to: Scalar, is_signed: bool) -> Value {
        let ty = self[number].ty;
        let (least, greatest) = if is_signed { to.signed_range() } else { (0, to.all_ones().into()) };
        // A float cannot hold the greatest integer of 32 bits.
        let is_too_long = ty.scalar == Scalar::F32 && to == Scalar::I32;
        let high_bits = ty.scalar.float_bits(greatest as f64) - u64::from(is_too_long);
        let low = self.constant(ty, ty.scalar.float_bits(least as f64));
        let high = self.constant(ty, high_bits);

        let is_above_low = self.compare(Compare::FloatLess, low, number);
        let raised = self.select(is_above_low, number, low);
        let is_below_high = self.compare(Compare::FloatLess, raised, high);
        let clamped = self.select(is_below_high, raised, high);
        let mut integer = self.convert_toward_zero(clamped, is_signed || to != Scalar::I32);
        if is_too_long {
            let is_beyond = self.compare(Compare::FloatLess, high, raised);
            let greatest = self.constant_like(integer, greatest as i64);
            integer = self.select(is_beyond, greatest, integer);
        }
        if is_signed {
            let is_number = self.compare(Compare::FloatOrdered, number, number);
            let zero = self.constant_like(integer, 0);
            integer = self.select(is_number, integer, zero);
        }
        integer
    }

    /// As an `I32`. A quotient that is not whole is at least 2^-32 of itself away from the next integer, so no rounding
    /// of a double takes it there.
    fn divide(&mut self, op: Binary, dividend: Value, divisor: Value) -> Value {
        let is_signed = matches!(op, Binary::SDiv | Binary::SRem);
        let fits_signed = is_signed || self.scalar(dividend) != Scalar::I32;
        let extension = if is_signed { Cast::SExt } else { Cast::ZExt };
        let [dividend, divisor] = [dividend, divisor].map(|operand| {
            let frozen = self.freeze(operand);
            self.cast(extension, frozen, Scalar::I32)
        });
        let divisor = self.harmless_divisor(dividend, divisor, is_signed);
        let conversion = if fits_signed { Cast::SiToFp } else { Cast::UiToFp };
        let [above, below] = [dividend, divisor].map(|operand| self.cast(conversion, operand, Scalar::F64));
        // LLVM would divide by the source's divisor, and choose afterwards.
        let below = self.math(Math::Fence, &[below]);
        let ratio = self.binary(Binary::FDiv, above, below);
        let quotient = self.convert_toward_zero(ratio, fits_signed);
        if matches!(op, Binary::SDiv | Binary::UDiv) {
            return quotient;
        }
        let multiple = self.binary(Binary::Mul, quotient, divisor);
        self.sub(dividend, multiple)
    }

    /// One, in the lanes in which the source's division would trap.
    fn harmless_divisor(&mut self, dividend: Value, divisor: Value, is_signed: bool) -> Value {
        let mut traps = self.equals(divisor, 0);
        if is_signed {
            let is_least = self.equals(dividend, i32::MIN.into());
            let negates = self.equals(divisor, -1);
            let overflows = self.and(is_least, negates);
            traps = self.or(traps, overflows);
        }
        let one = self.constant_like(divisor, 1);
        self.select(traps, one, divisor)
    }

    fn convert_toward_zero(&mut self, number: Value, is_signed: bool) -> Value {
        if is_signed { self.cast(Cast::FpToSi, number, Scalar::I32) } else { self.to_unsigned(number, Scalar::I32) }
    }
}
