//! One spelling for what front ends spell in many ways, applied as each node is made.
//!
//! A truth value widened to an integer becomes a choice between constants, and operations on such
//! choices move into their arms. A flag kept in an `i8` therefore ends up as plain mask logic.
//! The rules need conditions that are never poison, which widening ensures by freezing.

use super::fold;
use super::graph::{Graph, Node, Value};
use super::op::{Binary, Cast, Compare, NoWrap, Op};
use super::types::Scalar;

const MOST_CHOICES: usize = 12;

impl Graph {
    pub(super) fn simplify(&mut self, node: &Node) -> Option<Value> {
        let args = &node.args[..];
        match node.op {
            Op::Binary(op, flags) if !node.ty.scalar.is_float() => {
                self.simplify_binary(op, flags, args[0], args[1]).or_else(|| self.move_into_choices(node))
            }
            Op::Cast(op, _) => self.simplify_cast(op, node).or_else(|| self.move_into_choices(node)),
            Op::Compare(op) => self.simplify_compare(op, node).or_else(|| self.move_into_choices(node)),
            Op::Select => self.simplify_select(args[0], args[1], args[2]),
            Op::Freeze => matches!(self[args[0]].op, Op::Const(_) | Op::Freeze).then_some(args[0]),
            Op::Offset => self.is_false(args[1]).then_some(args[0]),
            Op::Splat if !node.ty.is_vector() => Some(args[0]),
            Op::Splat => self.bits_of(args[0]).map(|bits| self.constant(node.ty, bits)),
            Op::ToBits => self
                .bits_of(args[0])
                .map(|bit| self.constant(Scalar::I64, bit * super::types::low_bits(self[args[0]].ty.lanes))),
            _ => None,
        }
    }

    /// The constants that `value` chooses between, if that is all it does.
    pub fn choices(&self, value: Value) -> Option<Vec<u64>> {
        let (mut choices, mut pending) = (Vec::new(), vec![value]);
        while let Some(value) = pending.pop() {
            match self.as_select(value) {
                Some((_, yes, no)) => pending.extend([yes, no]),
                None => choices.push(self.bits_of(value)?),
            }
            if choices.len() + pending.len() > MOST_CHOICES {
                return None;
            }
        }
        Some(choices)
    }

    fn move_into_choices(&mut self, node: &Node) -> Option<Value> {
        let folds = match node.op {
            Op::Cast(op, _) => matches!(op, Cast::Trunc | Cast::ZExt | Cast::SExt | Cast::Bits),
            _ => true,
        };
        let mut outcomes = 1;
        for &arg in &node.args {
            outcomes *= self.choices(arg).filter(|_| self[arg].ty.lanes == node.ty.lanes)?.len();
        }
        let at = node.args.iter().position(|&arg| self[arg].op == Op::Select)?;
        if !folds || outcomes > MOST_CHOICES {
            return None;
        }
        let (condition, yes, no) = self.as_select(node.args[at])?;
        let [yes, no] = [yes, no].map(|arm| {
            let mut args = node.args.clone();
            args[at] = arm;
            self.node(node.op.clone(), node.ty, &args)
        });
        Some(self.select(condition, yes, no))
    }

    fn simplify_binary(&mut self, op: Binary, flags: NoWrap, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let ty = self[a].ty;
        if let (Some(a), Some(b)) = (self.bits_of(a), self.bits_of(b)) {
            return Some(self.constant(ty, fold::binary(op, ty.scalar, a, b).unwrap_or(0)));
        }
        if self.bits_of(a).is_some() && (op.is_logic() || matches!(op, Add | Mul)) {
            return Some(self.node(Op::Binary(op, flags), ty, &[b, a]));
        }
        if ty.scalar == Scalar::Bool && matches!(op, Add | Sub | Mul) {
            return Some(self.binary(if op == Mul { And } else { Xor }, a, b));
        }
        let opposite = self.as_not(a) == Some(b) || self.as_not(b) == Some(a);
        match (op, self.signed_of(b)) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, Some(0)) | (Mul | SDiv | UDiv, Some(1)) | (And, Some(-1)) => {
                Some(a)
            }
            (Mul | And, Some(0)) | (Or, Some(-1)) => Some(b),
            (Sub, Some(number)) if i128::from(number) != ty.scalar.signed_range().0 => {
                let negated = self.constant_like(a, -number);
                Some(self.node(Op::Binary(Add, NoWrap { unsigned: false, ..flags }), ty, &[a, negated]))
            }
            (Add | Xor | And, Some(number)) if flags == NoWrap::default() => {
                let (inner, first) = self.as_binary(a, op).filter(|&(_, first)| self.bits_of(first).is_some())?;
                let both = self.with(op, first, number);
                Some(self.binary(op, inner, both))
            }
            (And | Or, _) if a == b => Some(a),
            (Sub | Xor, _) if a == b => Some(self.constant(ty, 0)),
            (And, _) if opposite => Some(self.constant(ty, 0)),
            (Or | Xor, _) if opposite => Some(self.constant(ty, u64::MAX)),
            _ => None,
        }
    }

    fn simplify_cast(&mut self, op: Cast, node: &Node) -> Option<Value> {
        let (a, to) = (node.args[0], node.ty);
        let from = self[a].ty;
        if from == to {
            return Some(a);
        }
        if let Some(bits) = self.bits_of(a) {
            return fold::cast(op, from.scalar, to.scalar, bits).map(|bits| self.constant(to, bits));
        }
        if from.scalar == Scalar::Bool {
            let set = match op {
                Cast::ZExt => 1,
                Cast::SExt => u64::MAX,
                Cast::UiToFp => to.scalar.float_bits(1.0),
                _ => to.scalar.float_bits(-1.0),
            };
            let (yes, no) = (self.constant(to, set), self.constant(to, 0));
            return Some(self.select(a, yes, no));
        }
        if to.scalar == Scalar::Bool && op == Cast::Trunc {
            let lowest = self.with(Binary::And, a, 1);
            return Some(self.nonzero(lowest));
        }
        match (op, &self[a].op) {
            (Cast::Bits, Op::Cast(Cast::Bits, _)) => Some(self.reinterpret(self[a].args[0], to.scalar)),
            (Cast::Trunc, &Op::Cast(extension @ (Cast::ZExt | Cast::SExt), _)) => {
                Some(self.resize(self[a].args[0], to.scalar, extension))
            }
            _ => None,
        }
    }

    fn simplify_compare(&mut self, op: Compare, node: &Node) -> Option<Value> {
        let (a, b) = (node.args[0], node.args[1]);
        let ty = self.scalar(a);
        if let (Some(a), Some(b)) = (self.bits_of(a), self.bits_of(b)) {
            return Some(self.constant(node.ty, fold::compare(op, ty, a, b).into()));
        }
        if ty == Scalar::Bool {
            let differ = self.xor(a, b);
            return Some(match op {
                Compare::Equal => self.not(differ),
                Compare::SignedLess => self.and(differ, a),
                _ => self.and(differ, b),
            });
        }
        if a == b && !ty.is_float() {
            return Some(self.constant(node.ty, (op == Compare::Equal).into()));
        }
        let rank = |value| (self.bits_of(value).is_some(), value);
        (op == Compare::Equal && rank(a) > rank(b)).then(|| self.compare(op, b, a))
    }

    fn simplify_select(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        if yes == no || self.is_true(condition) {
            return Some(yes);
        }
        if self.is_false(condition) {
            return Some(no);
        }
        if self[yes].ty == self[condition].ty {
            return Some(match (self.bits_of(yes), self.bits_of(no)) {
                (Some(1), _) => self.or(condition, no),
                (_, Some(1)) => {
                    let otherwise = self.not(condition);
                    self.or(otherwise, yes)
                }
                _ => {
                    let otherwise = self.not(condition);
                    let (yes, no) = (self.and(condition, yes), self.and(otherwise, no));
                    self.or(yes, no)
                }
            });
        }
        if let Some(inner) = self.as_not(condition) {
            return Some(self.select(inner, no, yes));
        }
        if let Some((Compare::Equal, a, b, true)) = self.as_test(condition)
            && ((a, b) == (yes, no) || (b, a) == (yes, no))
        {
            return Some(no);
        }
        match (self.as_select(yes), self.as_select(no)) {
            (Some((inner, yes, _)), _) if inner == condition => Some(self.select(condition, yes, no)),
            (_, Some((inner, _, no))) if inner == condition => Some(self.select(condition, yes, no)),
            _ => None,
        }
    }
}
