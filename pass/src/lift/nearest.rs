//! Lifts the calls that round a float to the nearest integer: `lrint`, `lround` and Fortran's `nint`.
//!
//! ```c
//! for (i = 0; i < n; i++) out[i] = lrintf(in[i] * 32767);
//! ```
//!
//! Two instructions give a result that fits 32 bits. The call stays, as a rare one, for NaNs and larger numbers.

use lanejam_plan::Refusal;
use lanejam_plan::ir::form::{Call, Item};
use lanejam_plan::ir::graph;
use lanejam_plan::ir::op::{Cast, Compare, Math};
use lanejam_plan::ir::types::Scalar;

use super::Lifter;
use crate::llvm::value::Value;

/// The greatest float below 2^31. Nothing smaller is rounded beyond it.
const LIMIT: f64 = 2_147_483_520.0;

impl Lifter<'_> {
    /// How a call rounds, if it is one of these.
    pub(super) fn rounding_to_integer(&mut self, call: Value) -> Option<Math> {
        let [number, callee] = call.operands()[..] else { return None };
        let effects = self.host.effects(call);
        let intrinsic = call.intrinsic();
        let name = intrinsic.strip_prefix("llvm.").map_or_else(|| callee.symbol(), str::to_owned);
        let rounding = match name.strip_suffix('f').unwrap_or(&name) {
            "lrint" | "llrint" => Math::Rint,
            "lround" | "llround" => Math::Round,
            _ => return None,
        };
        let has_usual_types =
            number.scalar().is_some_and(Scalar::is_float) && matches!(call.scalar(), Some(Scalar::I32 | Scalar::I64));
        // LLVM may have taken a call without effects out from under its condition, and may put it back.
        let stays_in_place = effects.touches_memory || self.is_needed_wherever_made(call);
        (effects.is_builtin && has_usual_types && stays_in_place).then_some(rounding)
    }

    pub(super) fn lift_rounding_to_integer(
        &mut self,
        call: Value,
        rounding: Math,
        when: graph::Value,
        body: &mut Vec<Item>,
    ) -> Result<(), Refusal> {
        let number = self.value(call.operands()[0])?;
        let scalar = self.scalar(call)?;
        let origin = self.origin(call);
        let graph = &mut self.graph;

        let fits = is_below_limit(graph, number);
        let is_converted = graph.and(when, fits);
        let small = graph.replace_unless(is_converted, number, 0);
        let whole = graph.math(rounding, &[small]);
        let narrow = graph.cast(Cast::FpToSi, whole, Scalar::I32);
        let converted = graph.cast(Cast::SExt, narrow, scalar);

        let is_called = graph.and_not(when, fits);
        // LLVM may make the call before it tests the condition.
        let argument = graph.replace_unless(is_called, number, 0);
        let result = graph.define(scalar);
        // No C library for Linux sets `errno` in these functions.
        body.push(Item::Call(Call {
            result: Some(result),
            args: vec![argument],
            when: is_called,
            sets_errno: false,
            is_rare: true,
            origin,
        }));
        let integer = graph.select(fits, converted, result);
        self.values.insert(call, integer);
        Ok(())
    }
}

/// Compares bits, which raises no flag and puts NaNs above the limit.
fn is_below_limit(graph: &mut graph::Graph, number: graph::Value) -> graph::Value {
    let scalar = graph.scalar(number);
    let magnitude = graph.math(Math::FloatAbs, &[number]);
    let bits = graph.reinterpret(magnitude, scalar.as_integer());
    let limit = graph.constant(scalar.as_integer(), scalar.float_bits(LIMIT));
    graph.compare(Compare::SignedLess, bits, limit)
}
