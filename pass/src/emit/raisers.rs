//! Emits vector operations that may raise a flag, so that no lane of a register holds operands of LLVM's choosing.

use inkwell::values::BasicValueEnum;
use itertools::Itertools;
use lanejam_plan::ir::graph::{self, Node};
use lanejam_plan::ir::types::Scalar;

use super::{Emitted, Emitter};

/// The lanes of `F32` in the narrowest register. The back end computes all of them for a shorter vector too.
const FLOATS_IN_REGISTER: u32 = 4;

impl<'a> Emitter<'a, '_> {
    pub(super) fn raiser(
        &mut self,
        value: graph::Value,
        mut operands: Vec<BasicValueEnum<'a>>,
    ) -> Emitted<BasicValueEnum<'a>> {
        let Node { ty, ref args, .. } = self.graph[value];
        if self.graph.scalar(args[0]) == Scalar::F32 && ty.lanes < FLOATS_IN_REGISTER {
            return self.in_full_register(value, operands);
        }
        // Integers take no fence, so that of a conversion stands in front of it.
        if !ty.scalar.is_float() {
            operands[0] = self.fence(operands[0])?;
        }
        self.apply(value, ty, operands)
    }

    /// Repeats the operands to fill a register, and takes the first lanes of the result.
    fn in_full_register(
        &mut self,
        value: graph::Value,
        operands: Vec<BasicValueEnum<'a>>,
    ) -> Emitted<BasicValueEnum<'a>> {
        let ty = self.graph[value].ty;
        let picks = (0..ty.lanes).cycle().take(FLOATS_IN_REGISTER as usize);
        let repeat = |operand| self.fence(self.shuffle(operand, operand, picks.clone())?);
        let repeated = operands.into_iter().map(repeat).try_collect()?;
        let mut full = self.apply(value, ty.scalar.lanes(FLOATS_IN_REGISTER), repeated)?;
        if ty.scalar.is_float() {
            full = self.fence(full)?;
        }
        self.shuffle(full, full, 0..ty.lanes)
    }

    /// Records what a value has been emitted as, behind a fence if some of its lanes may go unused.
    pub(super) fn define(&mut self, value: graph::Value, mut result: BasicValueEnum<'a>) -> Emitted {
        if self.partly_used.contains(&value) {
            result = self.fence(result)?;
        }
        self.values.insert(value, result);
        Ok(())
    }

    fn fence(&self, floats: BasicValueEnum<'a>) -> Emitted<BasicValueEnum<'a>> {
        Ok(self.intrinsic("llvm.arithmetic.fence", Some(floats.get_type()), &[floats])?.basic())
    }
}
