//! Keeps an operation below the check that protects it.
//!
//! In `if (x[i] < 0) abort(); y[i] = x[i] + 1 / gain;` the division is the same in every iteration. LLVM would move it in
//! front of the loop, where it raises a flag although the first check fails. It can find that out of single lanes too, so
//! every operation gets an operand that seems to change with the iteration.

use super::may_raise;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast, Math, Op};

impl Builder {
    /// From here on, no operation that may raise a flag leaves the loop that has this counter.
    pub fn anchor_raisers_to(&mut self, counter: Value) {
        let hidden = self.math(Math::Fence, &[counter]);
        self.anchor = Some(self.binary(Binary::Xor, hidden, counter));
    }

    /// Leaves the operands the same numbers.
    pub(super) fn anchor_operands(&mut self, op: &Op, operands: &mut [Value]) {
        let Some(zero) = self.anchor.filter(|_| may_raise(op)) else { return };
        let ty = self[operands[0]].ty;
        let zero = self.cast(Cast::Trunc, zero, ty.scalar.as_integer());
        let zeros = self.splat(zero, ty.lanes);
        let bits = self.reinterpret(operands[0], ty.scalar.as_integer());
        let bits = self.or(bits, zeros);
        operands[0] = self.reinterpret(bits, ty.scalar);
    }
}
