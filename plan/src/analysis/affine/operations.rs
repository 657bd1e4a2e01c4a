//! The polynomial of a pure operation, from those of its operands.

use super::linear::{BOTH_WAYS, MAY_WRAP, SIGNED, UNSIGNED};
use super::{Affine, LARGEST_COEFFICIENT, Linear};
use crate::ir::graph::{Graph, Node, Value};
use crate::ir::op::{Binary, Cast, Compare, Math, NoWrap, Op};
use crate::ir::types::Scalar;

const LONGEST_SHIFT: i64 = LARGEST_COEFFICIENT.ilog2() as i64;

impl Affine {
    pub(super) fn operation(&mut self, graph: &mut Graph, value: Value) -> Option<Linear> {
        let Node { op, args, .. } = graph[value].clone();
        match op {
            Op::Binary(op, promised) => {
                self.binary(graph, op, promised, args[0], args[1]).or_else(|| self.exact_quotient(graph, value))
            }
            Op::Cast(Cast::SExt, _) => self.exactly(graph, args[0], true),
            Op::Cast(Cast::ZExt, promised) => self.zero_extension(graph, args[0], promised.signed),
            Op::Cast(Cast::Trunc, promised) => self.truncation(graph, value, promised),
            Op::Math(Math::UnsignedSubSat) if self.optimistic => self.idle_saturation(graph, args[0], args[1]),
            Op::Select => self.choice(graph, args[1], args[2]).or_else(|| self.idle_maximum(graph, value)),
            _ => None,
        }
    }

    fn binary(&mut self, graph: &mut Graph, op: Binary, promised: NoWrap, a: Value, b: Value) -> Option<Linear> {
        let x = self.of(graph, a);
        let y = self.of(graph, b);
        match (op, graph.signed_of(b)) {
            (Binary::Add, _) => Some(x.join(&y, &x.poly + &y.poly, promised)),
            (Binary::Sub, _) => Some(x.join(&y, &x.poly - &y.poly, promised)),
            (Binary::Mul, _) => Some(x.join(&y, &x.poly * &y.poly, promised)),
            (Binary::Shl, Some(shift @ 0..LONGEST_SHIFT)) => Some(x.join(&y, &x.poly * (1 << shift), promised)),
            (Binary::Xor, Some(-1)) => Some(x.join(&y, &-&x.poly - 1, SIGNED)),
            // LLVM spells the extensions of the low half `x & 0xffffffff` and `x << 32 >> 32`. It folds a
            // multiplication by a power of two into the second shift.
            (Binary::And, Some(0xffff_ffff)) => self.low_half(graph, a, false),
            (Binary::AShr, Some(shift @ 24..=32)) if graph.scalar(a) == Scalar::I64 => {
                let low = match graph.as_with(a, Binary::Shl) {
                    Some((whole, 32)) => self.low_half(graph, whole, true)?,
                    _ => self.high_half(graph, x)?,
                };
                Some(Linear { poly: &low.poly * (1 << (32 - shift)), ..low })
            }
            _ => None,
        }
    }

    /// `i >> 3`, where `i` goes in steps of eight.
    fn exact_quotient(&mut self, graph: &mut Graph, value: Value) -> Option<Linear> {
        let of_low_half = graph.as_shifted_low_half(value);
        let (whole, shift) = of_low_half.or(graph.as_with(value, Binary::LShr))?;
        let divisor = (1..LONGEST_SHIFT).contains(&shift).then(|| 1 << shift)?;
        if !self.varies(graph, whole) || self.of(graph, whole).poly.divide_exactly(divisor).is_none() {
            return None;
        }
        let dividend = match of_low_half {
            Some(_) => self.low_half(graph, whole, false)?,
            None => self.exactly(graph, whole, false)?,
        };
        Some(Linear { poly: dividend.poly.divide_exactly(divisor)?, exact: BOTH_WAYS, ..dividend })
    }

    /// The low 32 bits of a value, extended to 64 again.
    fn low_half(&mut self, graph: &mut Graph, whole: Value, signed: bool) -> Option<Linear> {
        let low = graph.cast(Cast::Trunc, whole, Scalar::I32);
        let linear = self.exactly(graph, low, signed)?;
        Some(Linear { exact: if signed { SIGNED } else { BOTH_WAYS }, ..linear })
    }

    /// The signed upper 32 bits of a value that has no others, as `(i << 32) - (1 << 32)`.
    fn high_half(&mut self, graph: &mut Graph, whole: Linear) -> Option<Linear> {
        let high = Linear::congruent(whole.poly.divide_exactly(1 << 32)?, whole.needs);
        self.can_be_bounded(graph, &high.poly).then(|| high.fitted(32, true))
    }

    fn zero_extension(&mut self, graph: &mut Graph, narrow: Value, is_never_negative: bool) -> Option<Linear> {
        let mut linear = self.of(graph, narrow);
        if !(is_never_negative && linear.exact.signed) {
            linear = self.exactly(graph, narrow, false)?;
        }
        Some(Linear { exact: BOTH_WAYS, ..linear })
    }

    fn truncation(&mut self, graph: &mut Graph, value: Value, promised: NoWrap) -> Option<Linear> {
        // A truncated invariant is as good a symbol as any, and needs no guard.
        if !promised.signed && !self.varies(graph, value) {
            return None;
        }
        let mut wide = self.of(graph, graph[value].args[0]);
        // In `char c = ...; c = c + 1;` the truncation undoes an extension that was not understood.
        let extended_leaf = |atom: Value| {
            let Op::Cast(Cast::SExt | Cast::ZExt, _) = graph[atom].op else { return None };
            let leaf = graph[atom].args[0];
            let is_undone = graph[leaf].ty == graph[value].ty && matches!(graph[leaf].op, Op::Defined(_));
            is_undone.then_some((atom, leaf))
        };
        let undone = wide.poly.atoms().find_map(extended_leaf);
        if let Some((extension, leaf)) = undone {
            let narrow = self.of(graph, leaf);
            wide = wide.join(&narrow, wide.poly.substitute(extension, &narrow.poly), MAY_WRAP);
        }
        // LLVM spells `i - 1` as `i + 0xffffffff` where only the low half is used.
        let constant = wide.poly.constant_term();
        let narrow_constant = i128::from(graph.scalar(value).signed(constant as u64));
        if narrow_constant != constant && promised == MAY_WRAP {
            wide = wide.join(&wide, &wide.poly.without_constant() + narrow_constant, MAY_WRAP);
        }
        Some(wide.join(&wide, wide.poly.clone(), promised))
    }

    /// `a - b`, where the source stops at zero.
    fn idle_saturation(&mut self, graph: &mut Graph, a: Value, b: Value) -> Option<Linear> {
        let a = self.exactly(graph, a, false)?;
        let b = self.exactly(graph, b, false)?;
        let mut difference = a.join(&b, &a.poly - &b.poly, UNSIGNED);
        difference.needs.push(difference.poly.clone());
        Some(difference)
    }

    /// A choice between two spellings of one polynomial.
    fn choice(&mut self, graph: &mut Graph, yes: Value, no: Value) -> Option<Linear> {
        let yes = self.of(graph, yes);
        let no = self.of(graph, no);
        (yes.poly == no.poly).then(|| yes.join(&no, yes.poly.clone(), BOTH_WAYS))
    }

    /// Takes a maximum for one of its operands. Fortran's extents are `max(n, 0)`, and taking them for `n` relates
    /// strides to trip counts.
    fn idle_maximum(&mut self, graph: &mut Graph, value: Value) -> Option<Linear> {
        let (condition, yes, no) = graph.as_select(value)?;
        let (test, a, b, holds) = graph.as_test(condition)?;
        let is_maximum = holds && matches!(test, Compare::SignedLess | Compare::UnsignedLess) && (b, a) == (yes, no);
        if !is_maximum || !self.optimistic && self.varies(graph, value) {
            return None;
        }
        let is_usual_floor = |value| matches!(graph.signed_of(value), Some(0 | 1));
        let floor_is_yes = if is_usual_floor(yes) || is_usual_floor(no) {
            is_usual_floor(yes)
        } else if self.varies(graph, value) {
            self.varies(graph, yes)
        } else {
            return None;
        };
        let (kept, floor) = if floor_is_yes { (no, yes) } else { (yes, no) };
        let signed = test == Compare::SignedLess;
        let mut kept = self.exactly(graph, kept, signed)?;
        let floor = self.exactly(graph, floor, signed)?;
        kept.needs.push(&kept.poly - &floor.poly);
        kept.needs.extend(floor.needs);
        kept.exact.unsigned |= floor.poly.as_constant().is_some_and(|floor| floor >= 0);
        Some(kept)
    }
}
