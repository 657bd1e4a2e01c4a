//! Operands for the lanes in which the source skips an operation.
//!
//! `if (x[i] != 0) y = 1 / x[i]` divides in every lane, so the divisor becomes `x[i] != 0 ? x[i] : NaN`. A quiet NaN
//! raises nothing, and passes on to the arithmetic that follows, which then needs no select of its own.

use smallvec::SmallVec;

use super::{OnNan, may_raise, on_nan};
use crate::ir::builder::Builder;
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::{Binary, Cast, Math, Op};
use crate::ir::types::Scalar;

/// A quiet NaN that AVX2 can put into lanes with an `or`.
pub const IDLE_NAN: u64 = u64::MAX;

/// Whether the result is the idle NaN, or another quiet one, if any operand is.
pub fn passes_nan(op: &Op) -> bool {
    on_nan(op) == Some(OnNan::Passes)
        || matches!(op, Op::Math(Math::Fence | Math::Negate | Math::FloatAbs) | Op::Cast(Cast::FpExt, _))
}

impl Graph {
    /// The operands with which `op` gives the same result where `active` holds, and raises no flag elsewhere.
    pub fn idle_unless(&mut self, active: Value, op: &Op, operands: &[Value]) -> SmallVec<[Value; 3]> {
        let mut operands = SmallVec::<[Value; 3]>::from(operands);
        match on_nan(op).filter(|_| !self.is_true(active)) {
            None => {}
            Some(OnNan::Passes) if operands.iter().any(|&operand| self.is_idle_nan(operand, active)) => {}
            Some(OnNan::Passes) => {
                let at = self.operand_to_idle(op, &operands);
                operands[at] = self.replace_unless(active, operands[at], IDLE_NAN);
            }
            Some(OnNan::Raises) => {
                for operand in &mut operands {
                    if self.bits_of(*operand).is_none() {
                        *operand = self.replace_unless(active, *operand, 0);
                    }
                }
            }
        }
        operands
    }

    /// The divisor; or else the newest variable, which is the least likely to be carried.
    fn operand_to_idle(&self, op: &Op, operands: &[Value]) -> usize {
        let rank = |&at: &usize| {
            let is_divisor = matches!(op, Op::Binary(Binary::FDiv, _)) && at == 1;
            (self.bits_of(operands[at]).is_none(), is_divisor, operands[at])
        };
        (0..operands.len()).max_by_key(rank).expect("an operation has operands")
    }

    /// LLVM would remove a select without a fence, since nothing uses the lanes that it changes.
    pub fn replace_unless(&mut self, active: Value, value: Value, bits: u64) -> Value {
        let idle = self.constant(self[value].ty, bits);
        if self[value].ty.is_vector() && bits == IDLE_NAN {
            return self.set_bits_unless(active, value, idle);
        }
        let chosen = self.select(active, value, idle);
        self.math(Math::Fence, &[chosen])
    }

    /// Behind its fence the filler is computed once for a loop. LLVM would compute a mask again in every step.
    fn set_bits_unless(&mut self, active: Value, value: Value, all_ones: Value) -> Value {
        let ty = self[value].ty;
        let zero = self.constant(ty, 0);
        let filler = self.select(active, zero, all_ones);
        let filler = self.math(Math::Fence, &[filler]);
        let [value, filler] = [value, filler].map(|float| self.reinterpret(float, ty.scalar.as_integer()));
        let filled = self.or(value, filler);
        self.reinterpret(filled, ty.scalar)
    }

    /// Whether a value is a quiet NaN wherever `active` does not hold.
    fn is_idle_nan(&self, value: Value, active: Value) -> bool {
        let passes_nan = |op: &Op| passes_nan(op) || matches!(op, Op::Binary(Binary::Or, _) | Op::Cast(Cast::Bits, _));
        let mut pending = vec![value];
        let mut seen = Vec::new();
        while let Some(value) = pending.pop() {
            if let Some((condition, yes, no)) = self.as_select(value) {
                let is_inverted = self.as_not(active) == Some(condition);
                if condition == active && self.is_idle_constant(no) || is_inverted && self.is_idle_constant(yes) {
                    return true;
                }
            } else if passes_nan(&self[value].op) && !seen.contains(&value) {
                seen.push(value);
                pending.extend(&self[value].args);
            }
        }
        false
    }

    /// Whether this is the NaN that idle lanes get.
    pub fn is_idle_constant(&self, value: Value) -> bool {
        let scalar = self.scalar(value);
        scalar.is_float() && self.bits_of(value) == Some(IDLE_NAN & scalar.all_ones())
    }

    /// Whether an operation within `value` that can raise a flag depends on `leaf`.
    pub fn has_raiser_of(&self, value: Value, leaf: Value) -> bool {
        self.leaves(self.raisers([value])).contains(&leaf)
    }

    /// A substitution that leaves alone the operations within `value` that can raise a flag. Whoever simplifies under
    /// an assumption starts from it, since those operations also run in the lanes where the assumption is false.
    pub fn keeping_raisers(&self, value: Value) -> Substitution {
        self.raisers([value]).into_iter().map(|raiser| (raiser, raiser)).collect()
    }

    /// The operations within these values that can raise a flag.
    pub fn raisers(&self, values: impl IntoIterator<Item = Value>) -> Vec<Value> {
        self.cone(values).into_iter().filter(|&part| may_raise(&self[part].op)).collect()
    }
}

impl Builder {
    /// The same idle operand, with its condition hidden if that is uniform. Under a branch on that condition LLVM would
    /// drop the select, and could then hoist the operation above the branch.
    pub fn hide_uniform_condition(&mut self, operand: Value) -> Value {
        let Some((mask, yes, no)) = self.as_select(operand) else { return operand };
        let lanes = self[mask].ty.lanes;
        let condition = match self[mask].op {
            Op::Splat => self[mask].args[0],
            _ if lanes == 1 => mask,
            _ => return operand,
        };
        let condition = self.hide_condition(condition);
        let mask = self.splat(condition, lanes);
        self.select(mask, yes, no)
    }

    pub(super) fn hide_condition(&mut self, condition: Value) -> Value {
        let number = self.cast(Cast::ZExt, condition, Scalar::I32);
        let hidden = self.math(Math::Fence, &[number]);
        self.nonzero(hidden)
    }
}
