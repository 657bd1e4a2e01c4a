//! Values and conditions that do not, by themselves, carry anything between iterations.

use super::{Builder, Kind};
use crate::ast::{Binary, Expr, Unary};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Content, Role};

impl Builder {
    pub(super) fn constant(&mut self, ty: Type) -> Expr {
        if ty.is_float() {
            Expr::Float(ty, self.rng.pick(&[0.0, -0.0, 1.0, -1.0, 0.3, 2.5, -7.1]))
        } else {
            Expr::Int(self.rng.pick(&[0, 0, 1, 2, 3, 7, 50, -1]))
        }
    }

    /// A value that no iteration changes.
    pub(super) fn invariant(&mut self, ty: Type) -> Expr {
        if self.rng.chance(30) { self.parameter(ty, Role::Threshold) } else { self.constant(ty) }
    }

    pub(super) fn load(&mut self, ty: Type) -> Expr {
        self.input(ty, Content::Values).get()
    }

    pub(super) fn value(&mut self, ty: Type) -> Expr {
        let operand = self.operand(ty);
        if self.rng.chance(65) { operand } else { self.combine(operand, ty) }
    }

    /// Calls that may set `errno`, and some that do not.
    fn call(&mut self, argument: Expr) -> Expr {
        let names = ["exp", "exp", "log", "log", "sin", "sqrt", "round", "floor", "lrint", "lround"];
        argument.unary(Unary::Math(self.rng.pick(&names)))
    }

    fn operand(&mut self, ty: Type) -> Expr {
        let float = self.float_type();
        if self.draws(Kind::InvariantCall) {
            let argument = self.parameter(float, Role::Threshold);
            let product = self.call(argument) * self.load(float);
            return self.convert(product, ty);
        }
        if self.draws(Kind::LaneCall) {
            let argument = self.load(float);
            let result = self.call(argument);
            return self.convert(result, ty);
        }
        let operand = match self.rng.u32(..100) {
            ..25 if !self.scope.results.is_empty() => self.rng.pick(&self.scope.results),
            25..30 => self.innermost().index(),
            30..36 => {
                let other = self.any_type();
                self.load(other)
            }
            _ => self.load(ty),
        };
        self.convert(operand, ty)
    }

    /// Some function of the operand.
    pub(super) fn combine(&mut self, operand: Expr, ty: Type) -> Expr {
        match (self.rng.u32(..14), ty.is_float()) {
            (0..3, _) => operand + self.operand(ty),
            (3..5, _) => self.operand(ty) - operand,
            (5..7, _) => operand * self.load(ty),
            (7, _) => operand * self.constant(ty) + self.operand(ty),
            (8, _) => self.condition().select(operand, self.invariant(ty)),
            (9, _) => {
                let divisor = self.load(ty);
                divisor.clone().binary(Binary::Ne, 0).select(operand / divisor, self.constant(ty))
            }
            (10, true) => operand.cast(ty).unary(Unary::Abs),
            (11, true) => operand.cast(ty).unary(self.rng.pick(&[Unary::Negate, Unary::Negate, Unary::Math("sqrt")])),
            (10, false) => operand ^ self.operand(ty),
            (11, false) => (operand >> self.rng.i64(1..=4)) & self.rng.pick(&[1, 15, 127]),
            _ => operand + self.invariant(ty),
        }
    }

    pub(super) fn convert(&mut self, value: Expr, ty: Type) -> Expr {
        let from = self.program.type_of(&value);
        if from == ty {
            value
        } else if from.is_float() && !ty.is_float() {
            // The lanes that fail this test would convert to poison.
            let fits = value.clone().binary(Binary::Ge, 0).binary(Binary::And, value.clone().binary(Binary::Lt, 127));
            fits.select(value.cast(ty), 0)
        } else {
            value.cast(ty)
        }
    }

    /// Always 0 or 1. It often repeats, implies or contradicts an earlier condition.
    pub(super) fn condition(&mut self) -> Expr {
        let first = match self.rng.u32(..100) {
            ..14 if !self.scope.conditions.is_empty() => self.rng.pick(&self.scope.conditions),
            14..19 if !self.scope.conditions.is_empty() => !self.rng.pick(&self.scope.conditions),
            _ => self.test(),
        };
        let condition = if self.rng.chance(18) {
            let operator = self.rng.pick(&[Binary::And, Binary::And, Binary::Or, Binary::BitAnd, Binary::BitXor]);
            first.binary(operator, self.test())
        } else {
            first
        };
        self.scope.conditions.push(condition.clone());
        condition
    }

    fn test(&mut self) -> Expr {
        use Binary::*;
        if self.draws(Kind::CounterTest) {
            let axis = self.innermost();
            let given = self.parameter(self.index_type, Role::Lag);
            let split = self.rng.pick(&[given, axis.extent.clone() / 2, axis.extent.clone() - 1, Expr::Int(5)]);
            return axis.index().binary(self.rng.pick(&[Lt, Lt, Ge, Gt, Eq, Ne]), split);
        }
        let ty = self.any_type();
        match self.rng.u32(..100) {
            ..22 if !self.scope.results.is_empty() => {
                let result = self.rng.pick(&self.scope.results);
                result.binary(self.rng.pick(&[Gt, Le, Ne, Eq]), self.rng.pick(&[0, 0, 1, 3]))
            }
            22..28 => self.validity_bit(),
            28..40 if ty.is_float() => {
                let sample = self.input(ty, Content::Holes).get();
                sample.clone().binary(self.rng.pick(&[Eq, Eq, Ne]), sample)
            }
            40..60 => self.load(ty).binary(self.ordering(), self.parameter(ty, Role::Threshold)),
            60..65 => self.load(ty).binary(self.rng.pick(&[Lt, Ge, Eq, Ne]), self.load(ty)),
            65..67 => (self.innermost().index() & self.rng.pick(&[1, 3, 16])).binary(Eq, 0),
            67..69 => self.parameter(Type::I32, Role::Small).binary(Ne, 0),
            _ => self.flag().binary(self.rng.pick(&[Ne, Ne, Ne, Eq]), 0),
        }
    }

    pub(super) fn flag(&mut self) -> Expr {
        let ty = if self.rng.chance(50) { Type::U8 } else { self.integer_type() };
        self.input(ty, Content::Flags).get()
    }

    pub(super) fn ordering(&mut self) -> Binary {
        self.rng.pick(&[Binary::Gt, Binary::Gt, Binary::Lt, Binary::Lt, Binary::Ge, Binary::Le])
    }

    fn validity_bit(&mut self) -> Expr {
        let (ty, shift) = self.rng.pick(&[(Type::U8, 3), (Type::U8, 3), (Type::U8, 3), (Type::U32, 5), (Type::U64, 6)]);
        let bitmap = self.array(ty, Content::Bitmap);
        let mut bit = self.innermost().index();
        if self.rng.chance(50) {
            bit = bit + self.parameter(self.index_type, Role::Small);
        }
        let word = bitmap.at(bit.clone() >> shift).get();
        ((word >> (bit & ((1 << shift) - 1))) & 1).binary(Binary::Ne, 0)
    }
}
