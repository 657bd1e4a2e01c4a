//! Floating-point operations whose operands the source may never compute.
//!
//! In `if (x[i] * x[i] > limit) break;` the product is needed to find out which lanes lie past the exit, and one of
//! those may overflow. So lanes whose operands are large enough for that are idled, and scalar code takes the step.
//! The same goes for operations on a guess.

use smallvec::SmallVec;

use super::may_raise;
use crate::ir::builder::Builder;
use crate::ir::fold;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast, Compare, Math, Op};
use crate::ir::program::Label;
use crate::ir::types::Scalar;

/// No sum, product or multiply-add of numbers up to this overflows, nor a quotient by more than its inverse.
fn safe_magnitude(scalar: Scalar) -> f64 {
    2f64.powi(if scalar == Scalar::F32 { 63 } else { 511 })
}

impl Builder {
    pub fn begin_speculation(&mut self) {
        self.risks.push(Vec::new());
    }

    /// Leaves the block if an operation since the beginning was idled, which has spoilt its result.
    pub fn end_speculation(&mut self, step: Label) {
        let mut risks = self.risks.pop().expect("speculation has begun");
        risks.sort_by_key(|&risk| (self[risk].ty.lanes, risk));
        let mut tests = Vec::new();
        let widths = risks.chunk_by(|&a, &b| self[a].ty == self[b].ty).map(<[_]>::to_vec).collect::<Vec<_>>();
        for alike in widths {
            let either = alike[1..].iter().fold(alike[0], |a, &b| self.or(a, b));
            if self[either].ty.is_vector() {
                let bits = self.mask_bits(either);
                tests.push(self.nonzero(bits));
            } else {
                tests.push(either);
            }
        }
        let any = self.any(tests);
        self.leave_if(any, step);
    }

    /// The operands to give `op`: during speculation, ones with which it raises no flag.
    pub fn speculate(&mut self, op: &Op, result: Scalar, operands: &[Value]) -> SmallVec<[Value; 3]> {
        let mut operands = SmallVec::from(operands);
        self.anchor_operands(op, &mut operands);
        self.idle_for_empty_loops(op, &mut operands);
        if self.risks.is_empty() || !may_raise(op) {
            return operands;
        }
        // Rounded to nearest, a sum with one safe term raises nothing. The older term is the less likely to be a guess.
        let tested = match op {
            Op::Binary(Binary::FAdd | Binary::FSub, _) if operands[0] < operands[1] => 0..1,
            Op::Binary(Binary::FAdd | Binary::FSub, _) => 1..2,
            _ => 0..operands.len(),
        };
        let risk = self.risk(op, result, &operands[tested.clone()]);
        self.risks.last_mut().expect("speculation has begun").push(risk);
        let is_safe = self.not(risk);
        let idled = self.idle_unless(is_safe, op, &operands[tested.clone()]);
        operands[tested].copy_from_slice(&idled);
        operands
    }

    /// Holds in every lane in which the operation would raise a flag, and in few others.
    fn risk(&mut self, op: &Op, result: Scalar, operands: &[Value]) -> Value {
        let first = operands[0];
        let limit = safe_magnitude(result);
        match op {
            Op::Math(Math::Minimum | Math::Maximum) => {
                let is_ordered = self.compare(Compare::FloatOrdered, first, operands[1]);
                self.not(is_ordered)
            }
            _ if !result.is_float() => {
                let is_unsigned = matches!(op, Op::Cast(Cast::FpToUi, _) | Op::Math(Math::ToUnsignedSat));
                let fits = self.is_smaller(first, 2f64.powi(31));
                let is_outside = self.not(fits);
                let is_negative = self.is_negative(first);
                if is_unsigned { self.or(is_outside, is_negative) } else { is_outside }
            }
            Op::Math(Math::Sqrt) => self.is_negative(first),
            Op::Binary(Binary::FDiv, _) => {
                let is_large = self.is_larger(first, limit);
                let is_small = self.is_smaller(operands[1], 1.0 / limit);
                self.or(is_large, is_small)
            }
            _ => {
                let large: Vec<_> = operands.iter().map(|&operand| self.is_larger(operand, limit)).collect();
                large[1..].iter().fold(large[0], |a, &b| self.or(a, b))
            }
        }
    }

    fn number_like(&mut self, model: Value, number: f64) -> Value {
        let ty = self[model].ty;
        self.constant(ty, ty.scalar.float_bits(number))
    }

    fn magnitude(&mut self, value: Value) -> Value {
        match self.bits_of(value) {
            Some(bits) => self.number_like(value, fold::float(self.scalar(value), bits).abs()),
            None => self.math(Math::FloatAbs, &[value]),
        }
    }

    fn is_larger(&mut self, value: Value, limit: f64) -> Value {
        let magnitude = self.magnitude(value);
        let limit = self.number_like(value, limit);
        self.compare(Compare::FloatLess, limit, magnitude)
    }

    fn is_smaller(&mut self, value: Value, limit: f64) -> Value {
        let magnitude = self.magnitude(value);
        let limit = self.number_like(value, limit);
        self.compare(Compare::FloatLess, magnitude, limit)
    }

    fn is_negative(&mut self, value: Value) -> Value {
        let zero = self.number_like(value, 0.0);
        self.compare(Compare::FloatLess, value, zero)
    }
}
