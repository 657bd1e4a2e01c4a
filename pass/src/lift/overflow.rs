//! Lifts arithmetic with an overflow test, as the wrapped result and a comparison.
//!
//! ```text
//! for (i = 0; i < n; i++) if (__builtin_add_overflow(sum, x[i], &sum)) return false;
//! ```

use lanejam_plan::Refusal;
use lanejam_plan::ir::graph::{self, Graph};
use lanejam_plan::ir::op::{Binary, Cast, Compare};
use lanejam_plan::ir::types::Scalar;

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

    /// `None` for a product of 64 bits, whose upper half no vector instruction gives.
    fn overflows(self, graph: &mut Graph, a: graph::Value, b: graph::Value) -> Option<graph::Value> {
        let result = graph.binary(self.op, a, b);
        Some(match (self.op, self.is_signed) {
            (Binary::Add, false) => graph.compare(Compare::UnsignedLess, result, b),
            (Binary::Sub, false) => graph.compare(Compare::UnsignedLess, a, b),
            (Binary::Add, true) => differs_in_sign_from_both(graph, result, a, b),
            (Binary::Sub, true) => differs_in_sign_from_both(graph, a, result, b),
            _ => {
                let wide = Scalar::integer(2 * graph.scalar(a).bits())?;
                let extension = if self.is_signed { Cast::SExt } else { Cast::ZExt };
                let [a, b, wrapped] = [a, b, result].map(|value| graph.cast(extension, value, wide));
                let exact = graph.binary(Binary::Mul, a, b);
                let fits = graph.identical(exact, wrapped);
                graph.not(fits)
            }
        })
    }
}

/// A sum has wrapped exactly if its sign is that of neither term.
fn differs_in_sign_from_both(graph: &mut Graph, sum: graph::Value, a: graph::Value, b: graph::Value) -> graph::Value {
    let from_a = graph.xor(sum, a);
    let from_b = graph.xor(sum, b);
    let from_both = graph.and(from_a, from_b);
    graph.less_than(from_both, 0)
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
        match checked.overflows(&mut self.graph, a, b) {
            Some(overflows) => Ok(overflows),
            None => self.unsupported("a test for the overflow of a 64-bit product", call),
        }
    }
}
