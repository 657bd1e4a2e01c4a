//! Emits what keeps the floating-point environment: quiet comparisons, and the test of MXCSR.

use inkwell::IntPredicate;
use inkwell::values::BasicValueEnum;
use lanejam_plan::environment::modes;
use lanejam_plan::ir::graph::{self, Graph};
use lanejam_plan::ir::op::Compare;
use lanejam_plan::ir::types::Type;

use super::{Emitted, Emitter};
use crate::lift::Links;

/// No plan has this many buffers.
const MXCSR_BUFFER: u32 = u32::MAX;

/// Whether `<` may raise invalid for a quiet NaN in this program, which lets LLVM use minimum and maximum instructions.
pub fn may_signal(links: &Links, graph: &Graph) -> bool {
    links.signals_on_nan && !(0..graph.size()).any(|number| graph.is_idle_constant(graph::Value(number)))
}

impl<'a> Emitter<'a, '_> {
    /// `a < b` or `a <= b`. For a plain `fcmp` LLVM chooses an instruction that raises invalid for a quiet NaN, unless
    /// it branches on the result.
    pub(super) fn compare_quietly(
        &self,
        test: Compare,
        result: Type,
        operands: &[BasicValueEnum<'a>],
    ) -> BasicValueEnum<'a> {
        let predicate = if test == Compare::FloatLess { "olt" } else { "ole" };
        let name = "llvm.experimental.constrained.fcmp";
        self.ir
            .call_intrinsic_with_words(name, Some(self.ty(result)), operands, &[predicate, "fpexcept.ignore"])
            .basic()
    }

    /// Whether any of these bits of MXCSR differs from its default.
    pub(super) fn is_unusual_mode(&mut self, bits: u16) -> Emitted<BasicValueEnum<'a>> {
        let slot = self.buffer(MXCSR_BUFFER, 4)?;
        self.intrinsic("llvm.x86.sse.stmxcsr", None, &[slot.into()])?;
        let builder = &self.ir.builder;
        let int = self.ir.context.i32_type();
        let register = builder.build_load(int, slot, "")?.into_int_value();
        let found = builder.build_and(register, int.const_int(bits.into(), false), "")?;
        let usual = int.const_int((modes::DEFAULT & bits).into(), false);
        Ok(builder.build_int_compare(IntPredicate::NE, found, usual, "")?.into())
    }
}
