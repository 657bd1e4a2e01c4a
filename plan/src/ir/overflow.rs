//! The one spelling of "this sum, difference or product has wrapped".

use super::graph::{Graph, Value};
use super::op::{Binary, Cast, Compare};
use super::types::Scalar;

impl Graph {
    /// `op` is `Add`, `Sub` or `Mul`. `None` for most products of 64 bits, whose upper half no vector instruction gives.
    pub fn overflows(&mut self, op: Binary, is_signed: bool, a: Value, b: Value) -> Option<Value> {
        let result = self.binary(op, a, b);
        Some(match (op, is_signed) {
            (Binary::Add, false) => self.compare(Compare::UnsignedLess, result, b),
            (Binary::Sub, false) => self.compare(Compare::UnsignedLess, a, b),
            (Binary::Add, true) => self.differs_in_sign_from_both(result, a, b),
            (Binary::Sub, true) => self.differs_in_sign_from_both(a, result, b),
            _ if self.scalar(a) == Scalar::I64 => self.is_too_large_to_scale(a, self.signed_of(b)?, is_signed)?,
            _ => {
                let wide = Scalar::integer(2 * self.scalar(a).bits())?;
                let extension = if is_signed { Cast::SExt } else { Cast::ZExt };
                let [a, b, wrapped] = [a, b, result].map(|value| self.cast(extension, value, wide));
                let exact = self.binary(Binary::Mul, a, b);
                let fits = self.identical(exact, wrapped);
                self.not(fits)
            }
        })
    }

    /// Whether the product of 64 bits with a constant wraps. `None` unless the constant is positive.
    fn is_too_large_to_scale(&mut self, number: Value, factor: i64, is_signed: bool) -> Option<Value> {
        let factor = u64::try_from(factor).ok().filter(|&factor| factor > 0)?;
        let (below_zero, above_zero) =
            if is_signed { (i64::MIN.unsigned_abs(), i64::MAX.unsigned_abs()) } else { (0, u64::MAX) };
        let raised = self.with(Binary::Add, number, (below_zero / factor) as i64);
        let greatest = self.constant(Scalar::I64, below_zero / factor + above_zero / factor);
        Some(self.compare(Compare::UnsignedLess, greatest, raised))
    }

    /// A sum has wrapped exactly if its sign is that of neither term.
    fn differs_in_sign_from_both(&mut self, sum: Value, a: Value, b: Value) -> Value {
        let from_a = self.xor(sum, a);
        let from_b = self.xor(sum, b);
        let from_both = self.and(from_a, from_b);
        self.less_than(from_both, 0)
    }
}
