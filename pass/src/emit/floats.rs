//! Emits what keeps the floating-point environment: quiet comparisons, and the test of MXCSR.

use inkwell::IntPredicate;
use inkwell::values::BasicValueEnum;
use lanejam_plan::environment::modes;
use lanejam_plan::ir::graph;
use lanejam_plan::ir::op::{Compare, Math};
use lanejam_plan::ir::program::Program;
use lanejam_plan::ir::types::{Scalar, Type};

use super::{Emitted, Emitter};
use crate::lift::Links;

const NARROWEST_REGISTER_BYTES: u32 = 16;

/// No plan has this many buffers.
const MXCSR_BUFFER: u32 = u32::MAX;

/// Whether `<` may raise invalid for a quiet NaN in this program, which lets LLVM use minimum and maximum instructions.
pub fn may_signal(links: &Links, program: &Program) -> bool {
    let graph = &program.graph;
    let has_idle_lanes = (0..graph.size()).any(|number| graph.is_idle_constant(graph::Value(number)));
    links.signals_on_nan && !program.compares_more && !has_idle_lanes
}

impl<'a> Emitter<'a, '_> {
    /// The back end compares a whole register, and may leave anything in the lanes that a short vector lacks.
    pub(super) fn must_be_quiet(&self, operand: graph::Value) -> bool {
        let ty = self.graph[operand].ty;
        !self.may_signal || ty.is_vector() && ty.bytes() < NARROWEST_REGISTER_BYTES
    }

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

    /// `fmin` or `fmax`. The instructions for those raise invalid for a quiet NaN.
    pub(super) fn extreme_quietly(
        &self,
        op: Math,
        ty: Type,
        operands: &[BasicValueEnum<'a>],
    ) -> Emitted<BasicValueEnum<'a>> {
        let (first, second) = (operands[0], operands[1]);
        let ordered = if op == Math::MaxNum { [first, second] } else { [second, first] };
        let is_beaten = self.compare_quietly(Compare::FloatLess, Scalar::Bool.lanes(ty.lanes), &ordered);
        let winner = self.select(is_beaten, second, first)?;
        let is_number = self.compare(Compare::FloatOrdered, first, first)?;
        self.select(is_number, winner, second)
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
