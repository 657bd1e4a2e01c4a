//! Lifts arithmetic with an overflow test, as the wrapped result and a comparison.
//!
//! ```text
//! for (i = 0; i < n; i++) if (__builtin_add_overflow(sum, x[i], &sum)) return false;
//! ```

use lanejam_plan::Refusal;
use lanejam_plan::ir::graph;
use lanejam_plan::ir::op::Binary;

use super::Lifter;
use crate::llvm::value::Value;

#[derive(Clone, Copy)]
pub struct Checked {
    op: Binary,
    is_signed: bool,
}

impl Checked {
    pub fn named(intrinsic: &str) -> Option<Self> {
        let name = intrinsic.strip_prefix("llvm.")?.strip_suffix(".with.overflow")?;
        let op = match name {
            "sadd" | "uadd" => Binary::Add,
            "ssub" | "usub" => Binary::Sub,
            "smul" | "umul" => Binary::Mul,
            _ => return None,
        };
        Some(Self { op, is_signed: name.starts_with('s') })
    }
}

impl Lifter<'_> {
    /// Part 0 of the call's result is the number, and part 1 whether it has wrapped.
    pub(super) fn checked_part(&mut self, call: Value, checked: Checked, part: u32) -> Result<graph::Value, Refusal> {
        let operands = call.operands();
        // This refuses an odd width, which the form holds in a wider integer.
        self.scalar(operands[0])?;
        let a = self.value(operands[0])?;
        let b = self.value(operands[1])?;
        if part == 0 {
            return Ok(self.graph.binary(checked.op, a, b));
        }
        match self.graph.overflows(checked.op, checked.is_signed, a, b) {
            Some(overflows) => Ok(overflows),
            None => self.unsupported("a test for the overflow of a 64-bit product", call),
        }
    }
}
